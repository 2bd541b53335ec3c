import { isDistinctive, isExample } from '../../trace/credential-values.ts'
import type { SecretSources } from '../../trace/events.ts'
import { isDummyKey, type Redactor } from '../../trace/redact.ts'

const ONE_TOKEN = /^[\w.~+/=%-]*$/
const SAYS_KEY =
  /key|token|secret|passw|credential|dummy|fake|placeholder|fallback|unset|not.?set|^sk-|(?<![a-z])(?:test|ci|dev|local)(?![a-z])/i
const SAYS_FAILURE =
  /not.?found|no.?such|error|fail|invalid|unknown|denied|forbidden|unauthori|expired|revoked/i
const CONSTANT = /^[A-Z]+(?:_[A-Z]+)+$/

/** Whether `text` may be what this run has in place of the value behind a recorded placeholder. */
export type MayReplace = (text: string, number: number | undefined) => boolean

/**
 * Decides what text may replace a recorded placeholder. Where a key's variable is unset, the user's fallback may. What
 * a regular expression matched is redacted on every machine, so other text there is a change.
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
      // Where no variable held it, a word such as SOLD_OUT in its place is another result.
      const isLikeOne =
        isExample(text) || SAYS_KEY.test(text) || (isDistinctive(text) && !CONSTANT.test(text))
      return isLikeOne || number === undefined || redactor.configured.has(number)
    }
    if (!ONE_TOKEN.test(text)) return false
    if (!(number === undefined ? unknown.length : unknown.includes(number)))
      return (number === undefined ? mayBeUnset.size > 0 : mayBeUnset.has(number)) && !SAYS_FAILURE.test(text)
    // The recording does not say what this placeholder hides, so the list and the text have to tell.
    if (isDummyKey(text)) return false
    if (!listed.some(Boolean)) return true
    if (SAYS_FAILURE.test(text)) return false
    return SAYS_KEY.test(text) || (hasUnset && !CONSTANT.test(text))
  }
}
