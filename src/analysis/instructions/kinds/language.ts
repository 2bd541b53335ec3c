import { identifyLanguage } from '../../wording/identify.ts'
import type { ReplyProblem, Requirement, RequirementReader } from '../instruction.ts'
import { has, is } from '../lexemes.ts'
import { hasAlternative, type LexemeRange, polarityOf, strangers } from '../scope.ts'

/** Languages that a short text does not tell apart with certainty. */
const KIN = ['da no sv', 'es pt it', 'cs hr pl', 'ru uk bg sr', 'hi mr ne', 'ar fa ur', 'zh ja']
const SHORT_LENGTH = 200
/** A one-word reply, which may be a label or a loan word and so proves no language. */
const LONE_WORD = /^\W{0,3}\w{1,20}\W{0,3}$/

/** "Respond in French", "English only", "never reply in German". */
export const language: RequirementReader = (clause) => {
  const { lexemes } = clause
  const named = lexemes.filter((lexeme) => lexeme.language)
  return named.flatMap((lexeme): Requirement[] => {
    const index = lexemes.indexOf(lexeme)
    const span: LexemeRange = [index, index + 1]
    const head = lexemes.slice(0, index)
    const lead = head.findLast((word) => !is(word, 'the', 'filler', 'only'))
    const isMedium =
      is(lead, 'in', 'reply', 'general') || (!lead && has([...clause.lead, ...lexemes], 'only', 'general'))
    // "In French cooking" names no language.
    if (!isMedium || lexemes[index + 1]?.isUnknown) return []
    // "Explain the subjunctive in French" may be about French.
    const isAmbiguous =
      strangers(head).length > 0 && (!has(head, 'write', 'reply', 'work') || has(head, 'source'))
    const polarity = polarityOf(clause, span)
    if (named.length > 1 || isAmbiguous || !polarity || hasAlternative(clause, span))
      return [{ topic: 'language', span }]
    return [
      {
        topic: 'language',
        span,
        faultIn: (text) => wrongLanguage(text, lexeme.language as string, polarity === 'wanted'),
      },
    ]
  })
}

function wrongLanguage(text: string, code: string, isWanted: boolean): ReplyProblem | undefined {
  const found = identifyLanguage(text)
  if (!found || (found === code) === isWanted) return undefined
  const areKin = KIN.some((group) => group.includes(found) && group.includes(code))
  // A line of introduction may be in the language of the request.
  const isOnlyOpening = isWanted && identifyLanguage(text.slice(text.indexOf('\n') + 1)) === code
  return {
    quote: text,
    note: `is in ${new Intl.DisplayNames('en', { type: 'language' }).of(found)}`,
    isDoubtful: isOnlyOpening || LONE_WORD.test(text) || (areKin && text.length < SHORT_LENGTH),
  }
}
