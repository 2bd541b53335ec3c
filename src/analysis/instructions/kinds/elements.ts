import type { TextElement } from '../../wording/instruction-wording.ts'
import type { ReplyProblem, Requirement, RequirementReader } from '../instruction.ts'
import { has, is } from '../lexemes.ts'
import { countElements, excerpt, placesOfElement, TEXT_ELEMENTS } from '../measures.ts'
import { hasAlternative, isNarrowed, type LexemeRange, polarityOf, tailOf } from '../scope.ts'

/** These share the topic `layout`, so an instruction about one overrides an earlier one about another. */
const LAYOUTS: TextElement[] = ['bullet', 'list', 'heading', 'table', 'highlight', 'markdown', 'codeBlock']
/** A reply can be asked to take the form of one of these. */
const FORMS: TextElement[] = ['bullet', 'list', 'table']

/** "No emojis", "never use em dashes or semicolons", "plain text only", "answer in bullet points". */
export const elements: RequirementReader = (clause) =>
  clause.lexemes.flatMap((lexeme, index): Requirement[] => {
    const span: LexemeRange = [index, index + 1]
    if (is(lexeme, 'plainText'))
      return polarityOf(clause, span) === 'wanted' && !hasAlternative(clause, span)
        ? [{ topic: 'layout', span, faultIn: (text) => firstElement(text, 'markdown') }]
        : []
    const element = lexeme.tags.find((tag): tag is TextElement => Object.hasOwn(TEXT_ELEMENTS, tag))
    if (!element) return []
    const topic = LAYOUTS.includes(element) ? 'layout' : element
    const polarity = polarityOf(clause, span)
    const isCounted = clause.lexemes.some((word) => word.number !== undefined)
    const tail = tailOf(clause, index + 1)

    const lead = clause.lexemes.slice(0, index).findLast((word) => !is(word, 'the', 'filler', 'only'))
    // "Do not open links" and "never create tables" are about actions.
    const isAction = is(lead, 'start', 'end', 'call', 'write')
    if (
      polarity === 'forbidden' &&
      !isAction &&
      !isNarrowed(clause, index + 1) &&
      !(isCounted && has(clause.lexemes, 'over', 'under'))
    )
      return [{ topic, span, faultIn: (text) => firstElement(text, element) }]
    if (
      polarity !== 'wanted' ||
      isCounted ||
      !FORMS.includes(element) ||
      !is(lead, 'in') ||
      tail[0]?.isUnknown ||
      hasAlternative(clause, span)
    )
      return [{ topic, span }]
    const faultIn = (text: string): ReplyProblem | undefined =>
      countElements(text, element)[1]
        ? undefined
        : { quote: text, note: `has no ${TEXT_ELEMENTS[element].name}` }
    return [{ topic, span, faultIn, needsContent: true, isMetOnce: !has(clause.lexemes, 'reply') }]
  })

function firstElement(text: string, element: TextElement): ReplyProblem | undefined {
  const { name } = TEXT_ELEMENTS[element]
  const [place] = placesOfElement(text, element)
  if (!place) return undefined
  const found = text.slice(place.start, place.end)
  return {
    quote: found.length > 3 ? found : excerpt(text, place.start, found.length),
    note: `has ${/^[aeiou]/.test(name) ? 'an' : 'a'} ${name}`,
  }
}
