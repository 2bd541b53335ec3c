import type { Clause } from './clauses.ts'
import { has, is, isJoint, isVerb, type Lexeme, until } from './lexemes.ts'

/** Where in a clause the thing that it asks for stands: the first lexeme, and the one after the last. */
export type LexemeRange = [from: number, to: number]

/**
 * What an instruction is about. `unnamed` has nothing else in view ("No emojis"), and `work` is about a piece of
 * writing, which is the reply only if the agent has nowhere else to put it.
 */
export type Scope = 'reply' | 'unnamed' | 'work' | 'other'

const MAX_ITEM_LENGTH = 2

/** The unknown words that may narrow an instruction. List items, like "jargon" in "no jargon or emojis", do not. */
export function strangers(lexemes: Lexeme[]): Lexeme[] {
  return lexemes.filter((lexeme, index) => {
    if (!lexeme.isUnknown) return false
    const rest = lexemes.slice(index + 1, index + 1 + MAX_ITEM_LENGTH)
    const opener = lexemes.slice(0, index).findLast((word) => !word.isUnknown && !is(word, 'the', 'filler'))
    return !rest.some(isJoint) || (is(opener, 'preposition') && !is(opener, 'in'))
  })
}

/** Whether the clause asks for or forbids what is in the range. Undefined if unclear, as in "do not overuse emojis". */
export function polarityOf({ lexemes }: Clause, [from, to]: LexemeRange): 'wanted' | 'forbidden' | undefined {
  const head = lexemes.slice(0, from)
  const negation = head.findLastIndex((lexeme) => is(lexeme, 'not'))
  if (negation >= 0) {
    const between = head.slice(negation + 1)
    return strangers(between).length || has(between, 'only', 'always') > has(between, 'reply', 'not')
      ? undefined
      : 'forbidden'
  }
  const predicate = until(lexemes.slice(to), (lexeme) => lexeme.isUnknown || is(lexeme, 'aside'))
  const isDenied = has(predicate, 'banned') || (has(predicate, 'not') && has(predicate, 'appear'))
  return isDenied ? 'forbidden' : 'wanted'
}

/** The lexemes from `to` that may qualify what is asked for, up to the next list joint, aside, negation or colon. */
export const tailOf = ({ lexemes }: Clause, to: number): Lexeme[] =>
  until(lexemes.slice(to), (lexeme) => isJoint(lexeme) || is(lexeme, 'aside', 'not') || lexeme.text === ':')

/** Whether only some uses of the thing are meant, as in "no links to other shops". "In your poem" means them all. */
export function isNarrowed(clause: Clause, to: number): boolean {
  const tail = tailOf(clause, to)
  const stop = clause.lexemes[to + tail.length]
  return (
    (is(stop, 'not') && is(stop, 'purpose')) ||
    (strangers(tail).length > 0 && !has(tail, 'your') && !is(tail[1], 'the'))
  )
}

/** Whether the thing is one of several that would do, as in "in French or English". */
export function hasAlternative({ lexemes }: Clause, [from, to]: LexemeRange): boolean {
  return (
    has(lexemes.slice(Math.max(from - 2, 0), from), 'or') ||
    (lexemes.slice(to, to + 2).some(isJoint) && has(lexemes.slice(to, to + 4), 'or'))
  )
}

export function scopeOf(clause: Clause, [from, to]: LexemeRange): Scope {
  const head = [...clause.lead, ...clause.lexemes.slice(0, from)]
  const tail = tailOf(clause, to)
  // "Write three paragraphs without commas" is about them all, and "paragraph 2 must…" is not.
  const isPart = (lexeme: Lexeme, index: number, lexemes: Lexeme[]): boolean =>
    is(lexeme, 'sentence', 'paragraph', 'section', 'bullet', 'line', 'postscript', 'heading', 'table') &&
    !lexemes
      .slice(Math.max(index - 3, 0), index)
      .some((word) => word.number !== undefined || is(word, 'numberOf')) &&
    !isJoint(lexemes[index + 1] ?? clause.lexemes[from - 1]) &&
    !(is(lexemes[index + 1], 'not') && is(lexemes[0], 'write'))
  // An opening word of sequence does not narrow the scope: "then answer in French" is about the answer.
  const governed = is(head[0], 'other') && isVerb(head[1]) && has(head, 'reply') ? head.slice(1) : head
  // Ignore the subject matter ("write a poem about…"), which says nothing of the form.
  const topic = governed.findIndex((lexeme) => is(lexeme, 'aside'))
  const subject = topic > 0 && is(governed[0], 'write') ? governed.slice(0, topic) : governed
  if (has(subject, 'other') || has(tail, 'other') || subject.some(isPart) || tail.some(isPart)) return 'other'
  if (strangers(head).length || strangers(tail).length || has([...head, ...tail], 'work')) return 'work'
  return has([...head, ...clause.lexemes.slice(from)], 'reply') ? 'reply' : 'unnamed'
}
