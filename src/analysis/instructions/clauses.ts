import type { Sentence } from './sentences.ts'
import { has, is, isJoint, isVerb, type Token, until } from './tokens.ts'

/** A part of a sentence that asks for one thing. */
export interface Clause {
  tokens: Token[]
  /** Words from before that say what it is about: a shared subject, a label, or what "it" stands for. */
  lead: Token[]
  /** A description of the agent is an order only in a prompt. */
  mood: 'order' | 'description' | 'none'
  isConditional: boolean
  sentence: Sentence
}

export function clausesOf(sentence: Sentence, previous: Sentence | undefined): Clause[] {
  const parts = split(withoutAsides(sentence.tokens))
  // A condition that opens a later clause does not reach back.
  const later = parts.findIndex((tokens, index) => index > 0 && is(tokens[0], 'condition'))
  const isHedged = has(later < 0 ? sentence.tokens : parts.slice(0, later).flat(), 'condition')
  let carried: Token[] = []
  let mood: Clause['mood'] = 'none'
  return parts.map((tokens, index): Clause => {
    const antecedent = has(tokens, 'it') ? (parts[index - 1] ?? previous?.tokens ?? []) : []
    const subject = subjectOf(tokens)
    if (is(tokens[0], 'therefore')) carried = []
    const lead = [...(subject.length ? [] : carried), ...(has(tokens, 'reply') ? [] : antecedent)]
    // "…, without commas" is an order only if what it adds to is one.
    mood =
      index > 0 && is(tokens[0], 'modifier') && !is(parts[index - 1]?.[0], 'youAre') && mood === 'none'
        ? mood
        : moodOf(tokens)
    const isUnderStatement =
      !subject.length && lead.some((token) => token.isUnknown) && has(carried, 'must', 'is')
    if (is(tokens[0], 'youAre')) carried = []
    else if (mood === 'none' || !tokens.some((token) => isVerb(token) || is(token, 'not'))) carried = tokens
    else if (subject.length) carried = subject
    return {
      tokens,
      lead,
      mood: isUnderStatement ? 'none' : mood,
      isConditional: isHedged || (later >= 0 && index >= later),
      sentence,
    }
  })
}

/** Without what is in brackets, and without an example, unless it gives the words that are meant. */
function withoutAsides(tokens: Token[]): Token[] {
  // In "keep it short (under 50 words)" the brackets hold the instruction.
  const isBound = has(tokens, 'atMost', 'under', 'orLess') && !tokens.some((token) => token.isUnknown)
  let depth = 0
  const outside = tokens.filter(({ text }) => {
    if (text === '(') depth++
    else if (text === ')' && depth) depth--
    else return !depth || isBound
    return false
  })
  const isAfterTerm = (index: number): boolean => has(outside.slice(Math.max(index - 2, 0), index), 'term')
  let isExample = false
  return outside.filter((token, index) => {
    if (is(token, 'concession') || (is(token, 'example') && !isAfterTerm(index))) isExample = true
    // An example that opens the sentence is all of it.
    else if (is(token, 'and') && outside[index - 1]?.text === ',' && !is(outside[0], 'example'))
      isExample = false
    return !isExample
  })
}

function split(tokens: Token[]): Token[][] {
  const parts: Token[][] = [[]]
  for (const [index, token] of tokens.entries()) {
    const part = parts.at(-1) as Token[]
    if (isBreak(token, part, tokens.slice(index + 1))) parts.push([])
    else part.push(token)
  }
  return parts.filter((part) => part.length)
}

function isBreak(token: Token, before: Token[], after: Token[]): boolean {
  if (token.text === ';' || token.text === '—') return true
  if (token.text === ':')
    return !before.some((word) => isVerb(word) || is(word, 'not', 'must', 'term', 'numberOf', 'atMost'))
  const isDash = token.text === '-' && after[0]?.start !== token.start + 1
  const isRelative = is(token, 'aside') && is(before[0], 'youAre')
  if (token.text !== ',' && !is(token, 'and') && !isDash && !isRelative) return false
  const opening = after.filter((word) => !is(word, 'filler', 'and', 'only', 'nextStep'))
  // In "do not swear, use emojis or shout" the negation covers the list.
  if (
    token.text === ',' &&
    has(before, 'not') &&
    has(after, 'or') &&
    !is(opening[0], 'not', 'must', 'always')
  )
    return false
  // In "no emojis, at most 50 words" it does not.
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

const isPredicate = (token: Token): boolean =>
  is(token, 'must', 'not', 'is', 'appear') || (isVerb(token) && !is(token, 'reply', 'start', 'end'))

function subjectOf(tokens: Token[]): Token[] {
  const words = tokens.filter(
    (token) => !is(token, 'filler', 'always', 'only', 'before') || is(token, 'reply', 'not'),
  )
  const subject = until(words, isPredicate)
  return subject.length === words.length || (isVerb(words[0]) && !is(words[subject.length], 'must', 'is'))
    ? []
    : subject
}

function moodOf(tokens: Token[]): Clause['mood'] {
  const subject = subjectOf(tokens)
  const isKnown = !tokens.some((token) => token.isUnknown)
  if (tokens.at(-1)?.text === '?' && !has(tokens, 'must') && !isVerb(tokens[0])) return 'none'
  if (is(tokens[0], 'not') && tokens[1]?.text === ',') return 'none'
  if (!subject.length) {
    const first = tokens.find(
      (token) => !is(token, 'filler', 'always', 'only', 'other') || isVerb(token) || is(token, 'not'),
    )
    return isKnown || isVerb(first) || is(first, 'must', 'not') ? 'order' : 'none'
  }
  const isOurs = has(subject, 'reply', 'work', 'you', 'your', 'it', 'term', 'letter', 'numberOf')
  if (!isOurs && subject.some((token) => token.isUnknown)) return 'none'
  const predicate = tokens
    .slice(tokens.indexOf(subject.at(-1) as Token) + 1)
    .find((token) => isPredicate(token) && !is(token, 'not'))
  if (is(predicate, 'must') || has(tokens, 'banned')) return 'order'
  // 'It says "stop"' reports, where 'you say "stop"' instructs.
  if (has(subject, 'you') || has(tokens, 'include'))
    return has(subject, 'you', 'reply') ? 'description' : 'none'
  if (isKnown && !has(tokens, 'is')) return 'order'
  return isKnown || has(subject, 'reply') ? 'description' : 'none'
}
