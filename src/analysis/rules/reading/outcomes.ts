import type { ToolCall } from '../../../trace/view.ts'
import { isObject, type Json } from '../../../util/json.ts'
import { once } from '../../../util/once.ts'
import type { PhraseKind } from '../wording/wording.ts'
import { leavesOf, outputOf, succeeded } from './calls.ts'
import { effectOf } from './effects.ts'
import { nameSentence, readSentences, type Sentence, says } from './sentence.ts'
import { commandOf, exitCodeOf, isSearch } from './shell.ts'
import { withSpacedWords } from './words.ts'

const HEAD_LENGTH = 400
const MAX_REPORT_LENGTH = 2000
const FAILED_TALLY =
  /\b[1-9]\d{0,5} (?:failed|failing|failures?|errors?)\b|\b(?:fail(?:ed|ures)|errors)"?[:=] ?[1-9]|^(?:FAIL|FAILED)\b|\] Error [1-9]/m
const PASSED_TALLY = /\b[1-9]\d{0,5} pass(?:ed|ing)\b/
const HTTP_FAILURE = /\b(?:HTTP(?:\/[\d.]+)?|status(?:[ _]?code)?|code)["']?[ :=]{1,3}[45]\d\d\b/i

const headOf = once(({ outputText }: ToolCall): Sentence[] =>
  readSentences(withSpacedWords(outputText.slice(0, HEAD_LENGTH))),
)

/** Whether the start of a result has a phrase of this kind. */
export const resultSays = (call: ToolCall, kind: PhraseKind): boolean =>
  headOf(call).some((sentence) => sentence.has(kind))

/** Whether an error may be temporary, so that a retry is reasonable. */
export function isTransient(call: ToolCall): boolean {
  const { isError, failure } = call
  return !isError || (failure && failure !== 'threw') ? failure === 'timeout' : resultSays(call, 'transient')
}

/** Whether the user or a guard blocked the call, which is not the agent's mistake. */
export const wasDeclined = (call: ToolCall): boolean =>
  call.failure === 'refused' || (call.outputText.length < 2 * HEAD_LENGTH && resultSays(call, 'declined'))

/** The result says that the tool that was called does not exist. */
export function isUnknownTool(call: ToolCall): boolean {
  const { failure, outputText, name, isError } = call
  if (failure) return failure === 'unknown_tool'
  const isNamed = outputText.length < HEAD_LENGTH && outputText.includes(name)
  return (
    (isNamed || isError) &&
    /tool|func|werk|herr|outil|工具/i.test(outputText.slice(0, HEAD_LENGTH)) &&
    says(outputText.slice(0, HEAD_LENGTH).replace(name, ''), 'noSuchTool')
  )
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
    return !first || (!second && first.text.length < 100 && first.all('empty').some(({ from }) => from < 2))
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

/** Whether a call's action failed, even if the tool reported no error. */
export const hasFailed = once((call: ToolCall): boolean => {
  if (!call.isError && (call.output === undefined || effectOf(call) === 'read')) return false
  const code = exitCodeOf(call)
  // A search exits with 1 when it finds nothing.
  if (code === 1 && isSearch(commandOf(call) ?? '')) return false
  if (call.isError || code || (effectOf(call) === 'unknown' && countsFailures(call))) return true
  const hasPassed = code === 0 || PASSED_TALLY.test(call.outputText.slice(-HEAD_LENGTH))
  if (hasPassed || call.outputText.length > MAX_REPORT_LENGTH) return false
  if (HTTP_FAILURE.test(call.outputText.slice(0, HEAD_LENGTH))) return true
  const output = outputOf(call)
  if (typeof output === 'string') return wasDeclined(call) || readSentences(output).some(saysFailed)
  return isObject(output) && leavesOf(output).some(({ key, value }) => reportsFailure(key, value))
})

/** A result may quote any text, such as a commit's title, so a failure counts only at the start or as a status. */
const saysFailed = (sentence: Sentence): boolean =>
  !sentence.has('success') &&
  sentence
    .all('failed')
    .some(
      ({ from, to }) =>
        sentence.wordsBetween(0, from) <=
          (to - from > 1 && !sentence.at('done', 0) && !/["']/.test(sentence.text) ? 2 : 0) ||
        sentence.hasBefore('statusKey', from),
    )

/** `status: 'declined'`, `sent: false` or `deleted: 0`. */
function reportsFailure(key: string, value: string | number | boolean): boolean {
  const name = nameSentence(key)
  if (typeof value === 'string')
    return name.has('statusKey') && nameSentence(value.slice(0, 40)).has('failed')
  return !value && name.tokens.length < 3 && name.has(value === 0 ? 'affected' : 'done')
}
