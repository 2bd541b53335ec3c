import type { LengthUnit, TextElement } from '../../wording/instruction-wording.ts'
import { type AllowedCount, allowancesIn, excess, opposite } from '../allowance.ts'
import type { Clause } from '../clauses.ts'
import type { Requirement, RequirementReader } from '../instruction.ts'
import { has, is, isJoint, type Lexeme } from '../lexemes.ts'
import { countElements, LENGTH_UNITS, TEXT_ELEMENTS } from '../measures.ts'
import { hasAlternative, type LexemeRange, polarityOf } from '../scope.ts'

/** The share of its bound by which a count may be off and still be only a doubtful breach. */
const SLACK = { bounded: 0.05, bare: 0.3, rough: 0.5 }
const UNIT_REACH = 3

const isLengthUnit = (tag: string): tag is LengthUnit => Object.hasOwn(LENGTH_UNITS, tag)
const countedBy = (lexeme: Lexeme | undefined): LengthUnit | TextElement | undefined =>
  lexeme?.tags.find(
    (tag): tag is LengthUnit | TextElement => isLengthUnit(tag) || Object.hasOwn(TEXT_ELEMENTS, tag),
  )

/** "At most 50 words", "three to five bullet points", "the number of sentences must be under 10". */
export const counts: RequirementReader = (clause) => {
  const requirements = allowancesIn(clause.lexemes).flatMap(
    (allowance) => requirementOf(clause, allowance) ?? [],
  )
  return has(clause.lexemes, 'longer') ? [...requirements, { topic: 'length', span: [0, 0] }] : requirements
}

function unitOf(
  lexemes: Lexeme[],
  { from, to }: AllowedCount,
): { counted: LengthUnit | TextElement; span: LexemeRange } | undefined {
  for (let index = to; index < to + UNIT_REACH; index++) {
    const lexeme = lexemes[index]
    const counted = countedBy(lexeme)
    // "Highlight two sections" counts the highlights.
    if (is(lexemes[from - 1], 'highlight')) return { counted: 'highlight', span: [from - 1, to + UNIT_REACH] }
    if (counted) return counted === 'markdown' ? undefined : { counted, span: [from, index + 1] }
    if (!is(lexeme, 'filler', 'orMore', 'orLess') && lexeme?.text !== '-') break
  }
  const index = lexemes.slice(0, from + 1).findLastIndex((lexeme) => countedBy(lexeme))
  const counted = countedBy(lexemes[index])
  const isNamedFirst =
    has(lexemes.slice(Math.max(index - 1, 0), index + 2), 'numberOf', 'atMost') ||
    (counted === 'capitalWord' && is(lexemes[to], 'times'))
  return counted && isNamedFirst && !lexemes[to]?.isUnknown ? { counted, span: [index, to] } : undefined
}

function requirementOf(clause: Clause, written: AllowedCount): Requirement | undefined {
  const { lexemes } = clause
  const unit = unitOf(lexemes, written)
  if (!unit) return undefined
  const { counted, span } = unit
  const polarity = polarityOf(clause, [written.from, span[1]])
  const allowance = polarity === 'forbidden' ? opposite(written) : polarity && written
  if (!allowance || hasAlternative(clause, span) || countsSomethingElse(clause, written, counted, span))
    return undefined

  const isFine = counted === 'word' || counted === 'character'
  const slack = isFine || allowance.kind === 'rough' ? SLACK[allowance.kind] : 0
  return {
    topic: isLengthUnit(counted) ? 'length' : counted,
    span,
    needsContent: allowance.min > 0,
    faultIn(text) {
      const off = excess(
        isLengthUnit(counted) ? LENGTH_UNITS[counted](text) : countElements(text, counted),
        allowance,
      )
      if (!off) return undefined
      const name = isLengthUnit(counted) ? counted : TEXT_ELEMENTS[counted].name
      return {
        quote: text,
        note: `its ${name} count is ${off.count}, where ${allowance.kind === 'rough' ? 'about ' : ''}${off.asked} was asked for`,
        isDoubtful: Math.abs(off.count - off.bound) <= off.bound * slack,
        isExcess: off.count > off.bound,
      }
    },
  }
}

/**
 * Whether a count is not of the whole reply, as in "these 3 sentences", "add two
 * sentences" and "five slogans of under ten words".
 */
function countsSomethingElse(
  { lexemes, lead }: Clause,
  allowance: AllowedCount,
  counted: LengthUnit | TextElement,
  [from, to]: LexemeRange,
): boolean {
  const head = lexemes.slice(0, from)
  if (
    allowance.kind === 'bare' &&
    (is(head.at(-1), 'source') ||
      is(lexemes[to], 'source') ||
      !(isLengthUnit(counted) || counted === 'bullet'))
  )
    return true
  if (allowance.kind === 'bare' && !head.length && !lead.length && !has(lexemes, 'only', 'reply')) return true
  if (!isLengthUnit(counted) || allowance.max === Infinity) return false
  const isAddition =
    allowance.kind === 'bare' &&
    (has(head, 'include', 'start', 'end') || head.some(isJoint) || lexemes.slice(to).some(isJoint))
  const isSeveral = [...lead, ...head].some(
    (lexeme, index, words) =>
      (lexeme.number ?? 0) > 1 &&
      is(words[index - 1], 'write', 'request', 'filler') &&
      !countedBy(words[index + 1]) &&
      words[index + 1]?.text !== '-',
  )
  return (isAddition && !has(head, 'reply')) || isSeveral
}
