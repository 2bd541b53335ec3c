import { isDistinctive, isExample } from '../trace/credential-values.ts'
import type { SecretSources, TraceEvent } from '../trace/events.ts'
import { isStandIn, type Redactor } from '../trace/redact.ts'
import { wasRecordedInFormat1 } from './format-1.ts'

const ONE_TOKEN = /^[\w.~+/=%-]*$/
const SAYS_KEY =
  /key|token|secret|passw|credential|dummy|fake|placeholder|fallback|unset|not.?set|^sk-|(?<![a-z])(?:test|ci|dev|local)(?![a-z])/i
const SAYS_FAILURE =
  /not.?found|no.?such|error|fail|invalid|unknown|denied|forbidden|unauthori|expired|revoked/i
const CONSTANT = /^[A-Z]+(?:_[A-Z]+)+$/

/** Which placeholders of a recording stand for keys or listed strings. Undefined for format 1, which does not say. */
export function secretSourcesOf(recorded: TraceEvent[]): SecretSources | undefined {
  const [start] = recorded
  if (start?.name !== 'trace.start' || wasRecordedInFormat1(recorded)) return undefined
  const numbers = (list: unknown): number[] => (Array.isArray(list) ? list : [])
  return { keys: numbers(start.data.secrets?.keys), listed: numbers(start.data.secrets?.listed) }
}

/** Whether `text` may be what today's run has in place of the value behind a recorded placeholder. */
export type MayStandIn = (text: string, number: number | undefined) => boolean

/**
 * Decides what text may replace a recorded placeholder. Where a key's variable is unset, the user's fallback may. What
 * a regular expression matched is redacted on every machine, so other text there is a change.
 */
export function standInRule(redactor: Redactor, sources: SecretSources | undefined): MayStandIn {
  const { listed } = redactor
  const hasUnset = listed.some((secret) => !secret)
  const lacksString = hasUnset || !listed.some((secret) => typeof secret === 'string')
  const unknown = new Set([...(sources?.keys ?? []), ...((lacksString && sources?.listed) || [])])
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
    if (sources)
      return (number === undefined ? unknown.size > 0 : unknown.has(number)) && !SAYS_FAILURE.test(text)
    // Format 1 does not say what a placeholder stood for, so the list and the text have to tell.
    if (isStandIn(text)) return false
    if (!listed.some(Boolean)) return true
    if (SAYS_FAILURE.test(text)) return false
    return SAYS_KEY.test(text) || (hasUnset && !CONSTANT.test(text))
  }
}
