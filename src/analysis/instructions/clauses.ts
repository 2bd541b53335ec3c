import { has, is, isJoint, isVerb, type Lexeme, until } from './lexemes.ts'
import type { OwnSentence } from './sentences.ts'

/** A part of a sentence that asks for one thing. */
export interface Clause {
  lexemes: Lexeme[]
  /** Words from before that say what it is about: a shared subject, a label, or what "it" stands for. */
  lead: Lexeme[]
  /** A `description`, such as "you reply briefly", counts as an order only in a prompt. */
  mood: 'order' | 'description' | 'none'
  isConditional: boolean
  sentence: OwnSentence
}

export function clausesOf(sentence: OwnSentence, previous: OwnSentence | undefined): Clause[] {
  const parts = split(withoutAsides(sentence.lexemes))
  // A condition that opens a later clause does not apply to the clauses before it.
  const later = parts.findIndex((lexemes, index) => index > 0 && is(lexemes[0], 'condition'))
  const isHedged = has(later < 0 ? sentence.lexemes : parts.slice(0, later).flat(), 'condition')
  let carried: Lexeme[] = []
  let mood: Clause['mood'] = 'none'
  return parts.map((lexemes, index): Clause => {
    const antecedent = has(lexemes, 'it') ? (parts[index - 1] ?? previous?.lexemes ?? []) : []
    const subject = clauseSubject(lexemes)
    if (is(lexemes[0], 'therefore')) carried = []
    const lead = [...(subject.length ? [] : carried), ...(has(lexemes, 'reply') ? [] : antecedent)]
    // "…, without commas" is an order only if what it adds to is one.
    mood =
      index > 0 && is(lexemes[0], 'modifier') && !is(parts[index - 1]?.[0], 'youAre') && mood === 'none'
        ? mood
        : moodOf(lexemes)
    const isUnderStatement =
      !subject.length && lead.some((lexeme) => lexeme.isUnknown) && has(carried, 'must', 'is')
    if (is(lexemes[0], 'youAre')) carried = []
    else if (mood === 'none' || !lexemes.some((lexeme) => isVerb(lexeme) || is(lexeme, 'not')))
      carried = lexemes
    else if (subject.length) carried = subject
    return {
      lexemes,
      lead,
      mood: isUnderStatement ? 'none' : mood,
      isConditional: isHedged || (later >= 0 && index >= later),
      sentence,
    }
  })
}

/** Drops text in brackets, and examples, except those that list the words meant ("words such as…"). */
function withoutAsides(lexemes: Lexeme[]): Lexeme[] {
  // In "keep it short (under 50 words)" the brackets hold the instruction.
  const isBound = has(lexemes, 'atMost', 'under', 'orLess') && !lexemes.some((lexeme) => lexeme.isUnknown)
  let depth = 0
  const outside = lexemes.filter(({ text }) => {
    if (text === '(') depth++
    else if (text === ')' && depth) depth--
    else return !depth || isBound
    return false
  })
  const isAfterTerm = (index: number): boolean => has(outside.slice(Math.max(index - 2, 0), index), 'term')
  let isExample = false
  return outside.filter((lexeme, index) => {
    if (is(lexeme, 'concession') || (is(lexeme, 'example') && !isAfterTerm(index))) isExample = true
    // An example ends at ", and", unless it opens the sentence: then the whole sentence is the example.
    else if (is(lexeme, 'and') && outside[index - 1]?.text === ',' && !is(outside[0], 'example'))
      isExample = false
    return !isExample
  })
}

function split(lexemes: Lexeme[]): Lexeme[][] {
  const parts: Lexeme[][] = [[]]
  for (const [index, lexeme] of lexemes.entries()) {
    const part = parts.at(-1) as Lexeme[]
    if (isBreak(lexeme, part, lexemes.slice(index + 1))) parts.push([])
    else part.push(lexeme)
  }
  return parts.filter((part) => part.length)
}

function isBreak(lexeme: Lexeme, before: Lexeme[], after: Lexeme[]): boolean {
  if (lexeme.text === ';' || lexeme.text === '—') return true
  if (lexeme.text === ':')
    return !before.some((word) => isVerb(word) || is(word, 'not', 'must', 'term', 'numberOf', 'atMost'))
  const isDash = lexeme.text === '-' && after[0]?.start !== lexeme.start + 1
  const isRelative = is(lexeme, 'aside') && is(before[0], 'youAre')
  if (lexeme.text !== ',' && !is(lexeme, 'and') && !isDash && !isRelative) return false
  const opening = after.filter((word) => !is(word, 'filler', 'and', 'only', 'nextStep'))
  // In "do not swear, use emojis or shout" the negation covers the list.
  if (
    lexeme.text === ',' &&
    has(before, 'not') &&
    has(after, 'or') &&
    !is(opening[0], 'not', 'must', 'always')
  )
    return false
  // In "no emojis, at most 50 words" the negation ends at the comma.
  if (
    has(before, 'not') &&
    (is(opening[0], 'atLeast', 'atMost', 'under', 'exactly') || opening[0]?.number !== undefined)
  )
    return true
  if (isVerb(opening[0]) || is(opening[0], 'must', 'not', 'always', 'condition', 'you')) return true
  return (
    is(opening[0], 'the', 'your', 'it', 'capitalWord') && has(until(opening, isJoint).slice(0, 6), 'must')
  )
}

const isPredicate = (lexeme: Lexeme): boolean =>
  is(lexeme, 'must', 'not', 'is', 'appear') || (isVerb(lexeme) && !is(lexeme, 'reply', 'start', 'end'))

function clauseSubject(lexemes: Lexeme[]): Lexeme[] {
  const words = lexemes.filter(
    (lexeme) => !is(lexeme, 'filler', 'always', 'only', 'before') || is(lexeme, 'reply', 'not'),
  )
  const subject = until(words, isPredicate)
  return subject.length === words.length || (isVerb(words[0]) && !is(words[subject.length], 'must', 'is'))
    ? []
    : subject
}

function moodOf(lexemes: Lexeme[]): Clause['mood'] {
  const subject = clauseSubject(lexemes)
  const isKnown = !lexemes.some((lexeme) => lexeme.isUnknown)
  if (lexemes.at(-1)?.text === '?' && !has(lexemes, 'must') && !isVerb(lexemes[0])) return 'none'
  if (is(lexemes[0], 'not') && lexemes[1]?.text === ',') return 'none'
  if (!subject.length) {
    const first = lexemes.find(
      (lexeme) => !is(lexeme, 'filler', 'always', 'only', 'other') || isVerb(lexeme) || is(lexeme, 'not'),
    )
    return isKnown || isVerb(first) || is(first, 'must', 'not') ? 'order' : 'none'
  }
  const isOurs = has(subject, 'reply', 'work', 'you', 'your', 'it', 'term', 'letter', 'numberOf')
  if (!isOurs && subject.some((lexeme) => lexeme.isUnknown)) return 'none'
  const predicate = lexemes
    .slice(lexemes.indexOf(subject.at(-1) as Lexeme) + 1)
    .find((lexeme) => isPredicate(lexeme) && !is(lexeme, 'not'))
  if (is(predicate, 'must') || has(lexemes, 'banned')) return 'order'
  // 'It says "stop"' reports, where 'you say "stop"' instructs.
  if (has(subject, 'you') || has(lexemes, 'include'))
    return has(subject, 'you', 'reply') ? 'description' : 'none'
  if (isKnown && !has(lexemes, 'is')) return 'order'
  return isKnown || has(subject, 'reply') ? 'description' : 'none'
}
