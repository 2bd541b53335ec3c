import { tryParseJson } from '../../../util/json.ts'
import type { Clause } from '../clauses.ts'
import type { Fault, Rule, RuleReader } from '../instruction.ts'
import { hasAlternative, polarityOf, type Span, strangers } from '../scope.ts'
import { quotedTerms } from '../terms.ts'
import { has, is, isVerb, type Token } from '../tokens.ts'

import { lacking } from './words.ts'

const TITLE = /^(?:#{1,6} |\*|[^\n]{0,100}[^.,\s]$)|<<|^[^\n:]{1,12}:/m
const POSTSCRIPT = /\bp\.? ?p?\.? ?s\b/i
const WRAPPED = /^["“„«'‘「][\s\S]*["”“»'’」]$/

/** The first token of a kind, if the clause asks for it and nothing else would do. */
function wanted(clause: Clause, isKind: (token: Token) => boolean): Span | undefined {
  const at = clause.tokens.findIndex(isKind)
  const span: Span = [at, at + 1]
  return at >= 0 && polarityOf(clause, span) === 'wanted' && !hasAlternative(clause, span) ? span : undefined
}

/** The nearest word before a span that is no article or adjective. */
const leadOf = ({ tokens }: Clause, [from]: Span): Token | undefined =>
  tokens.slice(0, from).findLast((token) => !is(token, 'the', 'filler', 'only') && token.number !== 1)

/** "Respond with valid JSON only." */
export const json: RuleReader = (clause) => {
  const span = wanted(clause, (token) => is(token, 'json'))
  if (!span) return []
  const head = clause.tokens.slice(0, span[0])
  const lead = leadOf(clause, span)
  // "The data in JSON below" and "write a JSON parser" ask for none.
  const isOpen = strangers(head).length > 0
  const isOther =
    clause.tokens[span[1]]?.isUnknown ||
    is(lead, 'include', 'source') ||
    (isOpen && (!is(lead, 'in') || has(head, 'source') || !has(head, 'write', 'reply')))
  if (isOther) return [{ topic: 'layout', span }]
  const faultIn = (text: string): Fault | undefined => {
    const isJson = (part: string): boolean =>
      tryParseJson(part.trim().replace(/^```(?:json)?|```$/gi, '')) !== undefined
    if (isJson(text)) return undefined
    const hasJson = text
      .split('```', 9)
      .some((part) => /^(?:json)?\s{0,9}[[{]/i.test(part) && isJson(`\`\`\`${part}`))
    // A word of introduction breaks only an instruction about the whole reply.
    return {
      quote: text,
      note: hasJson ? 'has text around the JSON' : 'is not valid JSON',
      isDoubtful: hasJson && !has(clause.tokens, 'only', 'reply'),
    }
  }
  return [{ topic: 'layout', span, faultIn, suitsTools: true }]
}

/** "Wrap your whole reply in quotation marks." */
export const wrapping: RuleReader = (clause) => {
  const span = wanted(clause, (token) => is(token, 'quotes'))
  const head = clause.tokens.slice(0, span?.[0])
  if (
    !span ||
    !has(clause.tokens, 'wrap') ||
    !has(clause.tokens, 'reply', 'it', 'work') ||
    strangers(head).length > Number(has(head, 'your'))
  )
    return []
  const faultIn = (text: string): Fault | undefined =>
    WRAPPED.test(text.trim()) ? undefined : { quote: text, note: 'is not in quotation marks' }
  return [{ topic: 'quotes', span, faultIn }]
}

/** "Include a title", "end with a postscript". */
export const parts: RuleReader = (clause) =>
  (['title', 'postscript'] as const).flatMap((part): Rule[] => {
    const span = wanted(clause, (token) => is(token, part))
    const lead = span && leadOf(clause, span)
    if (
      !span ||
      clause.tokens[span[1]]?.quote ||
      !(is(lead, 'include', 'in') || (part === 'postscript' && lead))
    )
      return []
    const faultIn = (text: string): Fault | undefined => {
      const isThere =
        part === 'title'
          ? TITLE.test(text.trim())
          : POSTSCRIPT.test(text) ||
            text.toLowerCase().includes(clause.tokens[span[0]]?.text.toLowerCase() ?? '')
      return isThere ? undefined : { quote: text, note: `has no ${part}` }
    }
    return [
      { topic: part, span: [span[0], clause.tokens.length], faultIn, needsContent: true, isMetOnce: true },
    ]
  })

/** 'Answer only "yes" or "no".' */
export const choice: RuleReader = (clause) => {
  const { tokens } = clause
  const span = wanted(
    { ...clause, tokens: tokens.filter((token) => !is(token, 'or')) },
    (token) => token.quote !== undefined,
  )
  const from = tokens.findIndex((token) => token.quote !== undefined)
  const listed = span && quotedTerms(tokens, from)
  const head = tokens.slice(0, from)
  const isAnswer =
    has(head, 'reply') &&
    !head.some((token) => token.isUnknown || (isVerb(token) && !is(token, 'reply', 'request')))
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
