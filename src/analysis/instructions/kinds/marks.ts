import type { Mark } from '../../wording/instruction-wording.ts'
import type { Fault, Rule, RuleReader } from '../instruction.ts'
import { countMarks, excerpt, MARKS, proseOf } from '../measures.ts'
import { hasAlternative, isNarrowed, polarityOf, type Span, tailOf } from '../scope.ts'
import { has, is } from '../tokens.ts'

/** Asking for one of these sets aside an earlier instruction about another. */
const LAYOUTS: Mark[] = ['bullet', 'list', 'heading', 'table', 'highlight', 'markdown', 'codeBlock']
/** A reply can be asked to take the form of one of these. */
const FORMS: Mark[] = ['bullet', 'list', 'table']

/** "No emojis", "never use em dashes or semicolons", "plain text only", "answer in bullet points". */
export const marks: RuleReader = (clause) =>
  clause.tokens.flatMap((token, index): Rule[] => {
    const span: Span = [index, index + 1]
    if (is(token, 'plainText'))
      return polarityOf(clause, span) === 'wanted' && !hasAlternative(clause, span)
        ? [{ topic: 'layout', span, faultIn: (text) => firstMark(text, 'markdown') }]
        : []
    const mark = token.tags.find((tag): tag is Mark => Object.hasOwn(MARKS, tag))
    if (!mark) return []
    const topic = LAYOUTS.includes(mark) ? 'layout' : mark
    const polarity = polarityOf(clause, span)
    const isCounted = clause.tokens.some((word) => word.number !== undefined)
    const tail = tailOf(clause, index + 1)

    const lead = clause.tokens.slice(0, index).findLast((word) => !is(word, 'the', 'filler', 'only'))
    // "Do not open links" and "never create tables" are about actions.
    const isAction = is(lead, 'start', 'end', 'call', 'write')
    if (
      polarity === 'forbidden' &&
      !isAction &&
      !isNarrowed(clause, index + 1) &&
      !(isCounted && has(clause.tokens, 'over', 'under'))
    )
      return [{ topic, span, faultIn: (text) => firstMark(text, mark) }]
    if (
      polarity !== 'wanted' ||
      isCounted ||
      !FORMS.includes(mark) ||
      !is(lead, 'in') ||
      tail[0]?.isUnknown ||
      hasAlternative(clause, span)
    )
      return [{ topic, span }]
    const faultIn = (text: string): Fault | undefined =>
      countMarks(text, mark)[1] ? undefined : { quote: text, note: `has no ${MARKS[mark].name}` }
    return [{ topic, span, faultIn, needsContent: true, isMetOnce: !has(clause.tokens, 'reply') }]
  })

function firstMark(text: string, mark: Mark): Fault | undefined {
  const { name, pattern, isLayout } = MARKS[mark]
  const [match] = (isLayout ? text : proseOf(text)).matchAll(pattern)
  if (!match) return undefined
  const found = text.slice(match.index, match.index + match[0].length)
  return {
    quote: found.length > 3 ? found : excerpt(text, match.index, found.length),
    note: `has ${/^[aeiou]/.test(name) ? 'an' : 'a'} ${name}`,
  }
}
