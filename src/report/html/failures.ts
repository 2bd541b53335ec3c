import { inert, oneLine, printable } from '../../util/text.ts'
import type { TaskRecord, TestFailure, TrialRecord } from '../run/record.ts'
import { offsetAt } from '../terminal/width.ts'
import type { ShownFailure } from './data.ts'

const CARETS = /^( +)(\^+)(.*)$/
const MAX_MESSAGE_LENGTH = 20_000

/** The carets of a message become marks, since a page wraps its lines and has no columns. */
export function shownFailure({ message, diff, at }: TestFailure): ShownFailure {
  const lines: ShownFailure['lines'] = []
  for (const text of printable(message.slice(0, MAX_MESSAGE_LENGTH)).split('\n')) {
    const [, margin, carets = '', note = ''] = CARETS.exec(text) ?? []
    const above = lines.at(-1)
    if (!margin || !above) lines.push({ text })
    else {
      const [start, end] = [margin.length, margin.length + carets.length]
      above.mark = [offsetAt(above.text, start), offsetAt(above.text, end)]
      above.note = note.trim()
    }
  }
  return {
    lines,
    diff: diff && printable(diff),
    place: at && oneLine(`${at.file}:${at.line}`, 300),
    code: at?.code && oneLine(at.code, 300),
  }
}

const messagesOf = ({ failure, otherFailures = [] }: TrialRecord): string[] =>
  failure === undefined ? [] : [failure, ...otherFailures]

/**
 * Whether a test's error is the trial's message `own`. The error may have a tally of the trials in front,
 * and its CI commands escaped.
 */
const hasMessage = ({ message }: TestFailure, own: string): boolean => inert(message).endsWith(inert(own))

/** The test's errors that are no trial's: a hook's, a timeout, or a known failure that passed. */
export function failuresOfTest({ failures = [], trials }: TaskRecord): TestFailure[] {
  const messages = trials.flatMap(messagesOf)
  return failures.filter((failure) => !messages.some((own) => hasMessage(failure, own)))
}

/** A trial's failures, with Vitest's diff and line. */
export function failuresOfTrial({ failures = [] }: TaskRecord, trial: TrialRecord): TestFailure[] {
  // Errors with different values may share a message that was cut short, so each is taken once.
  const left = new Set([...(trial.errors ?? []), ...failures])
  return messagesOf(trial).map((message) => {
    const error = [...left].find((failure) => hasMessage(failure, message))
    if (error) left.delete(error)
    return { ...error, message }
  })
}
