import type { Mark, Unit } from '../../wording/instruction-wording.ts'
import type { Clause } from '../clauses.ts'
import type { Rule, RuleReader } from '../instruction.ts'
import { countMarks, MARKS, UNITS } from '../measures.ts'
import { excess, opposite, type Quantity, quantitiesIn } from '../quantity.ts'
import { hasAlternative, polarityOf, type Span } from '../scope.ts'
import { has, is, isJoint, type Token } from '../tokens.ts'

/** How far from its bound a count of words or characters is before it is plainly off. */
const SLACK = { bounded: 0.05, bare: 0.3, rough: 0.5 }
const UNIT_REACH = 3

const isUnit = (tag: string): tag is Unit => Object.hasOwn(UNITS, tag)
const countedBy = (token: Token | undefined): Unit | Mark | undefined =>
  token?.tags.find((tag): tag is Unit | Mark => isUnit(tag) || Object.hasOwn(MARKS, tag))

/** "At most 50 words", "three to five bullet points", "the number of sentences must be under 10". */
export const counts: RuleReader = (clause) => {
  const rules = quantitiesIn(clause.tokens).flatMap((quantity) => ruleOf(clause, quantity) ?? [])
  return has(clause.tokens, 'longer') ? [...rules, { topic: 'length', span: [0, 0] }] : rules
}

function unitOf(tokens: Token[], { from, to }: Quantity): { counted: Unit | Mark; span: Span } | undefined {
  for (let index = to; index < to + UNIT_REACH; index++) {
    const token = tokens[index]
    const counted = countedBy(token)
    // "Highlight two sections" counts the highlights.
    if (is(tokens[from - 1], 'highlight')) return { counted: 'highlight', span: [from - 1, to + UNIT_REACH] }
    if (counted) return counted === 'markdown' ? undefined : { counted, span: [from, index + 1] }
    if (!is(token, 'filler', 'orMore', 'orLess') && token?.text !== '-') break
  }
  const index = tokens.slice(0, from + 1).findLastIndex((token) => countedBy(token))
  const counted = countedBy(tokens[index])
  const isNamedFirst =
    has(tokens.slice(Math.max(index - 1, 0), index + 2), 'numberOf', 'atMost') ||
    (counted === 'capitalWord' && is(tokens[to], 'times'))
  return counted && isNamedFirst && !tokens[to]?.isUnknown ? { counted, span: [index, to] } : undefined
}

function ruleOf(clause: Clause, written: Quantity): Rule | undefined {
  const { tokens } = clause
  const unit = unitOf(tokens, written)
  if (!unit) return undefined
  const { counted, span } = unit
  const polarity = polarityOf(clause, [written.from, span[1]])
  const quantity = polarity === 'forbidden' ? opposite(written) : polarity && written
  if (!quantity || hasAlternative(clause, span) || countsSomethingElse(clause, written, counted, span))
    return undefined

  const isFine = counted === 'word' || counted === 'character'
  const slack = isFine || quantity.kind === 'rough' ? SLACK[quantity.kind] : 0
  return {
    topic: isUnit(counted) ? 'length' : counted,
    span,
    needsContent: quantity.min > 0,
    faultIn(text) {
      const off = excess(isUnit(counted) ? UNITS[counted](text) : countMarks(text, counted), quantity)
      if (!off) return undefined
      const name = isUnit(counted) ? counted : MARKS[counted].name
      return {
        quote: text,
        note: `its ${name} count is ${off.count}, where ${quantity.kind === 'rough' ? 'about ' : ''}${off.asked} was asked for`,
        isDoubtful: Math.abs(off.count - off.bound) <= off.bound * slack,
        isExcess: off.count > off.bound,
      }
    },
  }
}

/** As in "these 3 sentences", "add two sentences" and "five slogans of under ten words". */
function countsSomethingElse(
  { tokens, lead }: Clause,
  quantity: Quantity,
  counted: Unit | Mark,
  [from, to]: Span,
): boolean {
  const head = tokens.slice(0, from)
  if (
    quantity.kind === 'bare' &&
    (is(head.at(-1), 'source') || is(tokens[to], 'source') || !(isUnit(counted) || counted === 'bullet'))
  )
    return true
  if (quantity.kind === 'bare' && !head.length && !lead.length && !has(tokens, 'only', 'reply')) return true
  if (!isUnit(counted) || quantity.max === Infinity) return false
  const isAddition =
    quantity.kind === 'bare' &&
    (has(head, 'include', 'start', 'end') || head.some(isJoint) || tokens.slice(to).some(isJoint))
  const isSeveral = [...lead, ...head].some(
    (token, index, words) =>
      (token.number ?? 0) > 1 &&
      is(words[index - 1], 'write', 'request', 'filler') &&
      !countedBy(words[index + 1]) &&
      words[index + 1]?.text !== '-',
  )
  return (isAddition && !has(head, 'reply')) || isSeveral
}
