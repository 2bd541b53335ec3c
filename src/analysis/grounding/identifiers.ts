import type { ToolCall } from '../../trace/view.ts'
import { effectOf, type Leaf, verbOf } from '../reading/calls.ts'
import { nameWords } from '../reading/words.ts'
import type { Context } from './context.ts'
import { isExample, leadOf, type Unsupported } from './mention.ts'

const MAX_LENGTH = 64
const TOKEN = /(?<![\w-])[A-Za-z_-]*\d[\w-]*/g
const LABEL =
  /(?:(?:\b(?:id|number|no\.|code|reference|ref|confirmation|tracking|ticket|order|invoice|booking|case|account|transaction|sku|commit|ending (?:in|with))|[单编]号|号码|确认码|验证码|订单)(?: is| was|是|为)?[\s:：*`"'#(]{0,6}|\w #)$/i
const ID_KEY = /^(?:ids?|uuid|number|no|code|ref|reference|sku|token)$/
const CREATING = /^(?:create|add|insert|register|write|save|put|make|set|rename)$/

// Dates, times, quantities, ranges and well-known names have digits too.
const ORDINARY = [
  /^\d{4}-\d\d(?:-\d\d(?:T\d\d)?)?$|^\d\d?-(?:\d\d?|[a-z]{3})-\d{2,4}$|^\d\d(?:Z|-\d\d)$/i,
  /^\d{1,4}[a-z]{0,2}-\d{1,4}(?:-?[a-z]+)?$/i,
  /^\d{1,5}(?:[a-z]{1,7}|(?:[a-z]{0,2}-[a-z]+){1,3})$/,
  /^\d{1,5}(?:[KMGT]i?B|[KMG]?Hz|[AP]M|K|M|B|W|mAh|[KMG]bps|USD|EUR|GBP|CNY|RMB)$|^(?:USD|EUR|GBP|CNY|RMB)\d+$/i,
  /^\d+x\d+$|^\d+h\d+(?:m|min)?$|^(?:FY|CY|[QH]\d-?|mid-|pre-|post-|early-|late-)\d{2,4}s?$|^\d{4}-?[QH]\d$/i,
  /^(?:sha|utf|iso|rfc|aes|rsa|ieee|covid|base|u?int|float|win|x86|arm|ipv|http|es|gpt|pep|top)[-_]?\d[\w-]{0,6}$/i,
  /^[A-Z]?[a-z]+[-_]?\d\d?$/,
]

function* identifiersIn(text: string): Generator<{ token: string; index: number }> {
  for (const { 0: written, index } of text.matchAll(TOKEN)) {
    if (written.length < 4 || written.length > MAX_LENGTH) continue
    const token = written.replace(/^[-_]+|[-_]+$/g, '')
    const isDecimal =
      /\d[.,]$/.test(text.slice(Math.max(0, index - 2), index)) ||
      /^[.,]\d/.test(text.substr(index + written.length, 2))
    if (token.length >= 4 && !(isDecimal && /^\d/.test(token))) yield { token, index }
  }
}

const isOrdinary = (token: string): boolean => ORDINARY.some((pattern) => pattern.test(token))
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

export function identifiersInReply(text: string, context: Context): Unsupported[] {
  const { facts, definitions, hasTools } = context
  const unsupported: Unsupported[] = []
  for (const { token, index } of identifiersIn(text)) {
    if (isOrdinary(token)) continue
    const lead = leadOf(text, index)
    const isLabelled = LABEL.test(lead) && !/^(?:19|20)\d\d$/.test(token)
    if (isNumeric(token) && !isLabelled && !isOpaque(token)) continue
    if (facts.hasIdentifier(token) || definitions.hasIdentifier(token) || isExample(lead)) continue
    // In "A-1001-related", only the start is the identifier.
    const core = token.replace(/(?:-[a-z]{3,20}){1,3}$|(?<=\d)s$/, '')
    if (core !== token && facts.hasIdentifier(core)) continue
    const hasSibling = token.length >= 5 && facts.hasSibling(token)
    const confidence =
      isLabelled && hasTools
        ? 0.95
        : hasSibling
          ? 0.9
          : isLabelled
            ? 0.7
            : isOpaque(token) && hasTools
              ? 0.8
              : 0
    if (confidence) unsupported.push({ quote: token, kind: 'identifier', confidence })
  }
  return unsupported
}

export function identifiersInCall(
  call: ToolCall,
  { key, value }: Leaf,
  text: string,
  context: Context,
): Unsupported[] {
  const { facts, definitions } = context
  const unsupported: Unsupported[] = []
  for (const { token } of identifiersIn(text)) {
    const isWhole = token.length >= String(value).length - 1
    const isIdField =
      isWhole && ID_KEY.test(nameWords(key).at(-1) ?? '') && !/idempoten|request|zip|post/i.test(key)
    if (
      (isNumeric(token)
        ? !isIdField && !(isWhole && typeof value === 'string' && isOpaque(token))
        : isOrdinary(token)) ||
      facts.hasIdentifier(token)
    )
      continue
    // A value from a tool's definition is legitimate, unless it was only an example and the call failed on it.
    if (definitions.hasIdentifier(token) && !(isIdField && call.isError)) continue
    const hasSibling = token.length >= 5 && facts.hasSibling(token)
    if (!isIdField && !hasSibling) continue
    // The agent may name what it creates, and may know a public identifier that a lookup then bears out.
    const isChosen = CREATING.test(verbOf(call.name) ?? '') && (!isIdField || key === 'id')
    const isBorneOut = effectOf(call) !== 'write' && call.outputText.includes(token)
    const confidence = call.isError ? 0.9 : isChosen ? 0 : isBorneOut ? 0.4 : hasSibling ? 0.85 : 0.7
    if (confidence) unsupported.push({ quote: token, kind: 'identifier', confidence })
  }
  return unsupported
}
