import type { ReplyProblem, Requirement, RequirementReader } from '../instruction.ts'
import { has, is } from '../lexemes.ts'
import { excerpt, proseOf } from '../measures.ts'
import { type LexemeRange, polarityOf, strangers, tailOf } from '../scope.ts'

const MIN_SHOUT_LENGTH = 12

/** "In lowercase only", "no capital letters", "write in all caps", "never write in all caps". */
export const letterCase: RequirementReader = (clause) =>
  clause.lexemes.flatMap((lexeme, index): Requirement[] => {
    if (!is(lexeme, 'lowercase', 'capitals', 'allCaps')) return []
    const span: LexemeRange = [index, index + 1]
    const requirement = { topic: 'case', span }
    const polarity = polarityOf(clause, span)
    const head = clause.lexemes.slice(0, index)
    // "Use capitals for warnings" and "write some words in capitals" are about a few words.
    const isPartial =
      strangers(tailOf(clause, index + 1)).length > 0 ||
      (has(head, 'term') && !has(head, 'reply')) ||
      has(clause.lexemes, 'times') ||
      (strangers(head).length > 0 && !has(head, 'write', 'reply', 'work', 'must'))
    if (!polarity || isPartial) return [requirement]
    if (is(lexeme, 'allCaps') && polarity === 'forbidden') return [{ ...requirement, faultIn: shouting }]
    if (is(lexeme, 'lowercase') === (polarity === 'wanted'))
      return [{ ...requirement, faultIn: (text) => first(text, /\p{Lu}/u, 'a capital') }]
    const isWhole =
      polarity === 'forbidden' || is(lexeme, 'allCaps') || has(clause.lexemes, 'only', 'reply', 'write')
    return [
      isWhole ? { ...requirement, faultIn: (text) => first(text, /\p{Ll}/u, 'a small letter') } : requirement,
    ]
  })

function first(text: string, letter: RegExp, name: string): ReplyProblem | undefined {
  const index = proseOf(text).search(letter)
  return index < 0 ? undefined : { quote: excerpt(text, index, 1), note: `has ${name}` }
}

function shouting(text: string): ReplyProblem | undefined {
  const isShouted =
    text === text.toUpperCase() && (text.match(/\b[A-Z]+\b/g)?.join('').length ?? 0) >= MIN_SHOUT_LENGTH
  return isShouted ? { quote: text, note: 'is all in capitals' } : undefined
}
