import { isDistinctive, isExample } from '../../trace/credential-values.ts'
import type { SecretSources } from '../../trace/events.ts'
import { isDummyKey, type Redactor } from '../../trace/redact.ts'

const ONE_TOKEN = /^[\w.~+/=%-]*$/
const SAYS_KEY =
  /key|token|secret|passw|credential|dummy|fake|placeholder|fallback|unset|not.?set|^sk-|(?<![a-z])(?:test|ci|dev|local)(?![a-z])/i
const SAYS_FAILURE =
  /not.?found|no.?such|error|fail|invalid|unknown|denied|forbidden|unauthori|expired|revoked/i
const CONSTANT = /^[A-Z]+(?:_[A-Z]+)+$/

/** Whether this run may have `text` where the recording has the placeholder `number`. */
export type MayReplace = (text: string, number: number | undefined) => boolean

/**
 * If a key's variable is unset, the user's fallback value may replace its placeholder. A match of a `redact` regular
 * expression is redacted on every machine, so any other text in its place is a change.
 */
export function fallbackRule(redactor: Redactor, sources: SecretSources): MayReplace {
  const numbers = (list: unknown): number[] => (Array.isArray(list) ? list : [])
  const { listed } = redactor
  const hasUnset = listed.some((secret) => !secret)
  const lacksString = hasUnset || !listed.some((secret) => typeof secret === 'string')
  const mayBeUnset = new Set([...numbers(sources.keys), ...numbers(lacksString && sources.listed)])
  const unknown = numbers(sources.unknown)
  return (text, number) => {
    if (number === undefined ? redactor.found.length : redactor.found.includes(number)) {
      // A recognized secret may be a whole address, or a password with any character in it.
      if (/[\s"]/.test(text) || SAYS_FAILURE.test(text)) return false
      // If the secret did not come from a variable, a word such as SOLD_OUT in its place is a real change.
      const isLikeOne =
        isExample(text) || SAYS_KEY.test(text) || (isDistinctive(text) && !CONSTANT.test(text))
      return isLikeOne || number === undefined || redactor.configured.has(number)
    }
    if (!ONE_TOKEN.test(text)) return false
    if (!(number === undefined ? unknown.length : unknown.includes(number)))
      return (number === undefined ? mayBeUnset.size > 0 : mayBeUnset.has(number)) && !SAYS_FAILURE.test(text)
    // The snapshot doesn't say where this secret came from, so guess from `redact` and the text.
    if (isDummyKey(text)) return false
    if (!listed.some(Boolean)) return true
    if (SAYS_FAILURE.test(text)) return false
    return SAYS_KEY.test(text) || (hasUnset && !CONSTANT.test(text))
  }
}
