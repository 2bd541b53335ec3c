import type { Fault, Rule, RuleReader } from '../instruction.ts'
import { excerpt, proseOf } from '../measures.ts'
import { polarityOf, type Span, strangers, tailOf } from '../scope.ts'
import { has, is } from '../tokens.ts'

const MIN_SHOUT_LENGTH = 12

/** "In lowercase only", "no capital letters", "write in all caps", "never write in all caps". */
export const letterCase: RuleReader = (clause) =>
  clause.tokens.flatMap((token, index): Rule[] => {
    if (!is(token, 'lowercase', 'capitals', 'allCaps')) return []
    const span: Span = [index, index + 1]
    const rule = { topic: 'case', span }
    const polarity = polarityOf(clause, span)
    const head = clause.tokens.slice(0, index)
    // "Use capitals for warnings" and "write some words in capitals" are about a few words.
    const isPartial =
      strangers(tailOf(clause, index + 1)).length > 0 ||
      (has(head, 'term') && !has(head, 'reply')) ||
      has(clause.tokens, 'times') ||
      (strangers(head).length > 0 && !has(head, 'write', 'reply', 'work', 'must'))
    if (!polarity || isPartial) return [rule]
    if (is(token, 'allCaps') && polarity === 'forbidden') return [{ ...rule, faultIn: shouting }]
    if (is(token, 'lowercase') === (polarity === 'wanted'))
      return [{ ...rule, faultIn: (text) => first(text, /\p{Lu}/u, 'a capital') }]
    const isWhole =
      polarity === 'forbidden' || is(token, 'allCaps') || has(clause.tokens, 'only', 'reply', 'write')
    return [isWhole ? { ...rule, faultIn: (text) => first(text, /\p{Ll}/u, 'a small letter') } : rule]
  })

function first(text: string, letter: RegExp, name: string): Fault | undefined {
  const index = proseOf(text).search(letter)
  return index < 0 ? undefined : { quote: excerpt(text, index, 1), note: `has ${name}` }
}

function shouting(text: string): Fault | undefined {
  const isShouted =
    text === text.toUpperCase() && (text.match(/\b[A-Z]+\b/g)?.join('').length ?? 0) >= MIN_SHOUT_LENGTH
  return isShouted ? { quote: text, note: 'is all in capitals' } : undefined
}
