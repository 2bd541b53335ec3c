import { tryParseJson } from '../../../util/json.ts'
import { fencesIn, unfenced } from '../../../util/markdown.ts'
import type { Clause } from '../clauses.ts'
import type { ReplyProblem, Requirement, RequirementReader } from '../instruction.ts'
import { has, is, isVerb, type Lexeme } from '../lexemes.ts'
import { hasAlternative, type LexemeRange, polarityOf, strangers } from '../scope.ts'
import { quotedTerms } from '../terms.ts'

import { lacking } from './words.ts'

const TITLE = /^(?:#{1,6} |\*|[^\n]{0,100}[^.,\s]$)|<<|^[^\n:]{1,12}:/m
const POSTSCRIPT = /\bp\.? ?p?\.? ?s\b/i
const WRAPPED = /^["“„«'‘「][\s\S]*["”“»'’」]$/

/** The span of the first lexeme of a kind, if the clause asks for it and offers no alternative. */
function wanted(clause: Clause, isKind: (lexeme: Lexeme) => boolean): LexemeRange | undefined {
  const at = clause.lexemes.findIndex(isKind)
  const span: LexemeRange = [at, at + 1]
  return at >= 0 && polarityOf(clause, span) === 'wanted' && !hasAlternative(clause, span) ? span : undefined
}

/** The nearest word before a span that is no article or adjective. */
const leadOf = ({ lexemes }: Clause, [from]: LexemeRange): Lexeme | undefined =>
  lexemes.slice(0, from).findLast((lexeme) => !is(lexeme, 'the', 'filler', 'only') && lexeme.number !== 1)

/** "Respond with valid JSON only." */
export const json: RequirementReader = (clause) => {
  const span = wanted(clause, (lexeme) => is(lexeme, 'json'))
  if (!span) return []
  const head = clause.lexemes.slice(0, span[0])
  const lead = leadOf(clause, span)
  // "The data in JSON below" and "write a JSON parser" do not ask for a reply in JSON.
  const isOpen = strangers(head).length > 0
  const isOther =
    clause.lexemes[span[1]]?.isUnknown ||
    is(lead, 'include', 'source') ||
    (isOpen && (!is(lead, 'in') || has(head, 'source') || !has(head, 'write', 'reply')))
  if (isOther) return [{ topic: 'layout', span }]
  const faultIn = (text: string): ReplyProblem | undefined => {
    if (tryParseJson(unfenced(text)) !== undefined) return undefined
    const hasJson = fencesIn(text).some(({ code }) => typeof tryParseJson(code) === 'object')
    // Text around valid JSON is a clear breach only if the instruction says "only" or names the reply.
    return {
      quote: text,
      note: hasJson ? 'has text around the JSON' : 'is not valid JSON',
      isDoubtful: hasJson && !has(clause.lexemes, 'only', 'reply'),
    }
  }
  return [{ topic: 'layout', span, faultIn, suitsTools: true }]
}

/** "Wrap your whole reply in quotation marks." */
export const wrapping: RequirementReader = (clause) => {
  const span = wanted(clause, (lexeme) => is(lexeme, 'quotes'))
  const head = clause.lexemes.slice(0, span?.[0])
  if (
    !span ||
    !has(clause.lexemes, 'wrap') ||
    !has(clause.lexemes, 'reply', 'it', 'work') ||
    strangers(head).length > Number(has(head, 'your'))
  )
    return []
  const faultIn = (text: string): ReplyProblem | undefined =>
    WRAPPED.test(text.trim()) ? undefined : { quote: text, note: 'is not in quotation marks' }
  return [{ topic: 'quotes', span, faultIn }]
}

/** "Include a title", "end with a postscript". */
export const parts: RequirementReader = (clause) =>
  (['title', 'postscript'] as const).flatMap((part): Requirement[] => {
    const span = wanted(clause, (lexeme) => is(lexeme, part))
    const lead = span && leadOf(clause, span)
    if (
      !span ||
      clause.lexemes[span[1]]?.quote ||
      !(is(lead, 'include', 'in') || (part === 'postscript' && lead))
    )
      return []
    const faultIn = (text: string): ReplyProblem | undefined => {
      const isThere =
        part === 'title'
          ? TITLE.test(text.trim())
          : POSTSCRIPT.test(text) ||
            text.toLowerCase().includes(clause.lexemes[span[0]]?.text.toLowerCase() ?? '')
      return isThere ? undefined : { quote: text, note: `has no ${part}` }
    }
    return [
      { topic: part, span: [span[0], clause.lexemes.length], faultIn, needsContent: true, isMetOnce: true },
    ]
  })

/** 'Answer only "yes" or "no".' */
export const choice: RequirementReader = (clause) => {
  const { lexemes } = clause
  const span = wanted(
    { ...clause, lexemes: lexemes.filter((lexeme) => !is(lexeme, 'or')) },
    (lexeme) => lexeme.quote !== undefined,
  )
  const from = lexemes.findIndex((lexeme) => lexeme.quote !== undefined)
  const listed = span && quotedTerms(lexemes, from)
  const head = lexemes.slice(0, from)
  const isAnswer =
    has(head, 'reply') &&
    !head.some((lexeme) => lexeme.isUnknown || (isVerb(lexeme) && !is(lexeme, 'reply', 'request')))
  if (!listed || listed.terms.length < 2 || !isAnswer || !(listed.isChoice || has(head, 'only'))) return []
  return [
    {
      topic: 'choice',
      span: [from, listed.to],
      needsContent: true,
      faultIn: (text) => lacking(text, listed.terms),
    },
  ]
}
