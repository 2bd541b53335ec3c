import type { ToolCall } from '../../trace/view.ts'
import { effectOf, type Leaf, verbOf } from '../reading/calls.ts'
import { nameWords, tokensIn } from '../reading/words.ts'
import type { Context } from './context.ts'
import { isExample, leadOf, type Unsupported } from './mention.ts'

const MIN_LENGTH = 4
const MAX_LENGTH = 64
const LABEL =
  /(?:(?:\b(?:id|number|no\.|code|reference|ref|confirmation|tracking|ticket|order|invoice|booking|case|account|transaction|sku|commit|ending (?:in|with))|[单编]号|号码|确认码|验证码|订单)(?: is| was|是|为)?[\s:：*`"'#(]{0,6}|\w #)$/i
const LETTER_CODE =
  /\b(?:[Cc]ode|[Nn]umber|[Rr]eference|ID)(?: is |:)[ *`]{0,4}([A-Z]{6,8})(?![\w-]| [A-Z]{2})/g
const ID_KEY = /^(?:ids?|uuid|number|no|code|ref|reference|sku|token)$/
/** Values that the agent makes up by design, or knows by itself. */
const CHOSEN_KEY = /idempoten|request|zip|post|stock|ticker/i
const CREATING = /^(?:create|add|insert|register|write|save|put|make|set|rename)$/

// Dates, times, quantities, ranges and well-known names have digits too.
const ORDINARY = [
  /^\d{4}-\d\d(?:-\d\d(?:T\d\d)?)?$|^\d\d?-(?:\d\d?|[a-z]{3})-\d{2,4}$|^\d\d(?:Z|-\d\d)$/i,
  /^\d{1,4}[a-z]{0,2}-\d{1,4}(?:-?[a-z]+)?$/i,
  /^\d{1,5}(?:[a-z]{1,7}|(?:[a-z]{0,2}-[a-z]+){1,3})$/,
  /^\d{1,5}(?:[KMGT]i?B|[KMG]?Hz|[AP]M|K|M|B|W|mAh|[KMG]bps|USD|EUR|GBP|CNY|RMB)$|^(?:USD|EUR|GBP|CNY|RMB)\d+$/i,
  /^\d+(?:x\d+){1,2}[a-z]{0,2}$|^\d+h\d+(?:m|min)?$|^(?:FY|CY|[QH]\d-?|mid-|pre-|post-|early-|late-)\d{2,4}s?$|^\d{4}-?[QH]\d$/i,
  /^(?:sha|utf|iso|rfc|aes|rsa|ieee|covid|base|u?int|float|win|x86|arm|ipv|http|es|gpt|pep|top)[-_]?\d[\w-]{0,6}$/i,
  /^[A-Z]?[a-z]+[-_]?\d\d?$/,
]

function identifiersIn(text: string): { token: string; index: number }[] {
  const found: { token: string; index: number }[] = []
  for (const { token: written, index } of tokensIn(text)) {
    if (written.length < MIN_LENGTH || written.length > MAX_LENGTH) continue
    const token = written.replace(/^[-_]+|[-_]+$/g, '')
    const around = `${text.slice(Math.max(0, index - 2), index)} ${text.substr(index + written.length, 2)}`
    const isPartOfNumber = /^\d/.test(token) && /^\d[.,] | [.,]\d$/.test(around)
    if (token.length >= MIN_LENGTH && !isPartOfNumber) found.push({ token, index })
  }
  return found
}

const isOrdinary = (token: string): boolean => ORDINARY.some((pattern) => pattern.test(token))
const isLabelled = (token: string, lead: string): boolean =>
  LABEL.test(lead.slice(-30)) && !/^(?:19|20)\d\d$/.test(token)
const digitsOf = (token: string): number => token.replace(/\D/g, '').length
const isNumeric = (token: string): boolean => /^\d+$/.test(token)

/** Too long or too jumbled to be a word or the name of a product. */
function isOpaque(token: string): boolean {
  if (isNumeric(token)) return token.length >= 8 && !token.endsWith('000')
  return (
    digitsOf(token) >= 5 ||
    (token.length >= 6 && /\d[a-z]+\d|^\d+[A-Z]{3}/i.test(token) && !/[-_]/.test(token))
  )
}

export function identifiersInReply(text: string, { facts, definitions, hasTools }: Context): Unsupported[] {
  const confidenceIn = (token: string, lead: string): number => {
    if (isLabelled(token, lead)) return hasTools ? 0.95 : 0.7

    if (token.length >= 5 && facts.hasSibling(token)) return 0.9
    return isOpaque(token) && hasTools ? 0.8 : 0
  }
  return identifiersIn(text).flatMap(({ token, index }): Unsupported[] => {
    if (isOrdinary(token)) return []
    const isPlainNumber = isNumeric(token) && !isOpaque(token) && !isLabelled(token, leadOf(text, index))
    if (isPlainNumber || facts.hasToken(token)) return []
    const lead = leadOf(text, index)
    const confidence = confidenceIn(token, lead)
    // In "A-1001-related", only the start is the identifier.
    const core = token.replace(/(?:-[a-z]{3,20}){1,3}$|(?<=\d)s$/, '')
    // Cards are named by their last digits, and commits by their first.
    const isPart = /\b(?:ending|last)\b|尾号/i.test(lead) || /^(?=.*[a-f])[\da-f]{7,}$/.test(token)
    const isSupported =
      !confidence ||
      isExample(lead) ||
      (isPart && facts.hasText(token)) ||
      facts.hasIdentifier(core) ||
      definitions.hasIdentifier(core)
    return isSupported ? [] : [{ quote: token, kind: 'identifier', confidence }]
  })
}

/** A reference with no digit in it, which only its label gives away. */
export function codesInReply(text: string, { facts, hasTools }: Context): Unsupported[] {
  if (!hasTools || !/[A-Z]{6}/.test(text)) return []
  return [...text.matchAll(LETTER_CODE)].flatMap(({ 1: quote = '', index }): Unsupported[] =>
    isExample(leadOf(text, index)) || facts.hasText(quote)
      ? []
      : [{ quote, kind: 'identifier', confidence: 0.8 }],
  )
}

/** `text` is the leaf's value without its links and paths. */
export function identifiersInCall(
  call: ToolCall,
  { key, value }: Leaf,
  text: string,
  { facts, definitions }: Context,
): Unsupported[] {
  return identifiersIn(text).flatMap(({ token }): Unsupported[] => {
    const isWhole = token.length >= String(value).length - 1
    const isIdField = isWhole && ID_KEY.test(nameWords(key).at(-1) ?? '') && !CHOSEN_KEY.test(key)
    const looksLikeOne = isNumeric(token)
      ? isIdField || (isWhole && typeof value === 'string' && isOpaque(token))
      : !isOrdinary(token)
    if (!looksLikeOne || facts.hasToken(token)) return []
    const hasSibling = token.length >= 5 && facts.hasSibling(token)
    if (!(isIdField || hasSibling) || facts.hasIdentifier(token)) return []
    // A value from a tool's definition is legitimate, unless it was only an example and the call failed on it.
    if (definitions.hasIdentifier(token) && !(isIdField && call.isError)) return []
    const invented = (confidence: number): Unsupported[] => [{ quote: token, kind: 'identifier', confidence }]
    if (call.isError) return invented(0.9)
    // The agent may name what it creates, and may know a public identifier that a lookup then bears out.
    if (CREATING.test(verbOf(call.name) ?? '') && (!isIdField || key === 'id')) return []
    if (effectOf(call) !== 'write' && call.outputText.includes(token)) return invented(0.4)
    return invented(hasSibling ? 0.85 : 0.7)
  })
}
