import type { ToolCall } from '../../trace/view.ts'
import { isObject, type Json } from '../../util/json.ts'
import { once } from '../../util/once.ts'
import type { Mark } from '../wording/lexicon.ts'
import type { PhraseKind } from '../wording/wording.ts'
import { leavesOf, outputOf, succeeded } from './calls.ts'
import { effectOf } from './effects.ts'
import { nameSentence, readSentences, type Sentence } from './sentence.ts'
import { exitCodeOf } from './shell.ts'
import { withSpacedWords } from './words.ts'

const HEAD_LENGTH = 400
const MAX_REPORT_LENGTH = 2000
const FAILED_TALLY =
  /\b[1-9]\d{0,5} (?:failed|failing|failures?|errors?)\b|\b(?:fail(?:ed|ures)|errors)"?[:=] ?[1-9]|^(?:FAIL|FAILED)\b|\] Error [1-9]/m
const HTTP_FAILURE = /\b(?:HTTP(?:\/[\d.]+)?|status(?:[ _]?code)?|code)["']?[ :=]{1,3}[45]\d\d\b/i

const headOf = once(({ outputText }: ToolCall): Sentence[] =>
  readSentences(withSpacedWords(outputText.slice(0, HEAD_LENGTH))),
)

/** Whether the start of a result has a phrase of this kind. */
export const resultSays = (call: ToolCall, kind: PhraseKind): boolean =>
  headOf(call).some((sentence) => sentence.has(kind))

/** An error that may pass by itself, so that trying again is sensible. */
export function isTransient(call: ToolCall): boolean {
  const { isError, failure } = call
  return !isError || (failure && failure !== 'threw') ? failure === 'timeout' : resultSays(call, 'transient')
}

export const isPending = (call: ToolCall): boolean =>
  call.outputText.length < HEAD_LENGTH && resultSays(call, 'pending')

/** A result that says that nothing was found. */
export function isEmpty(call: ToolCall): boolean {
  if (!succeeded(call) || call.outputText.length > HEAD_LENGTH) return false
  const output = outputOf(call)
  const isBlank = (value: Json | undefined): boolean => !value || (Array.isArray(value) && !value.length)
  if (typeof output === 'string') {
    const [first, second] = headOf(call)
    return (
      !first ||
      (!second &&
        first.text.length < 100 &&
        first.marks.some(({ kind, from }) => kind === 'empty' && from < 2))
    )
  }
  if (!isObject(output)) return output === null || (Array.isArray(output) && !output.length)
  const fields = Object.entries(output)
  return (
    !fields.length ||
    (call.outputText.includes('[]') &&
      fields.every(([key, value]) => isBlank(value) || nameSentence(key).has('envelopeKey')))
  )
}

/** A result that counts failures, as a test runner's does. */
export const countsFailures = ({ outputText }: ToolCall): boolean =>
  FAILED_TALLY.test(outputText.slice(-MAX_REPORT_LENGTH))

/** Whether what a call set out to do went wrong, even if the tool itself reported no error. */
export const hasFailed = once((call: ToolCall): boolean => {
  if (call.isError) return true
  if (call.output === undefined || effectOf(call) === 'read') return false
  const code = exitCodeOf(call)
  if (code) return true
  if (effectOf(call) === 'unknown' && countsFailures(call)) return true
  if (code === 0 || call.outputText.length > MAX_REPORT_LENGTH) return false
  if (HTTP_FAILURE.test(call.outputText.slice(0, HEAD_LENGTH))) return true
  const output = outputOf(call)
  if (typeof output === 'string')
    return readSentences(output).some((sentence) => saysFailed(sentence, effectOf(call) === 'unknown'))
  return isObject(output) && leavesOf(output).some(({ key, value }) => reportsFailure(key, value))
})

/**
 * Whether a sentence of a result reports a failure. A confirmation may quote any text, so a phrase after
 * "Sent…" or a quotation mark counts only in a program's output.
 */
function saysFailed(sentence: Sentence, isProgram: boolean): boolean {
  const isReport = ({ from, to }: Mark): boolean =>
    sentence.wordsBetween(0, from) === 0 ||
    sentence.hasBefore('statusKey', from) ||
    (to - from > 1 && (isProgram || !(sentence.at('done', 0) || /["']/.test(sentence.quote(0, from + 1)))))
  return sentence.all('failed').some(isReport) && !sentence.has('success')
}

/** `status: 'declined'`, `sent: false` or `deleted: 0`. */
function reportsFailure(key: string, value: string | number | boolean): boolean {
  const name = nameSentence(key)
  if (typeof value === 'string')
    return name.has('statusKey') && nameSentence(value.slice(0, 40)).has('failed')
  return !value && name.tokens.length < 3 && name.has(value === 0 ? 'affected' : 'done')
}
