import { oneLine, printable } from '../../util/text.ts'
import type { TaskRecord, TestFailure, TrialRecord } from '../run/record.ts'
import { offsetAt } from '../terminal/width.ts'
import type { ShownFailure } from './data.ts'

const CARETS = /^( +)(\^+)(.*)$/

/** The carets of a message become marks, since a page wraps its lines and has no columns. */
export function shownFailure({ message, diff, at }: TestFailure): ShownFailure {
  const lines: ShownFailure['lines'] = []
  for (const text of printable(message).split('\n')) {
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

/** Whether a test's error is the trial's message `own`. The error may have a tally of the trials in front. */
const hasMessage = ({ message }: TestFailure, own: string): boolean => message.endsWith(own)

/** The test's errors that are no trial's: a hook's, a timeout, or a known failure that passed. */
export function failuresOfTest({ failures = [], trials }: TaskRecord): TestFailure[] {
  const messages = trials.flatMap(messagesOf)
  return failures.filter((failure) => !messages.some((own) => hasMessage(failure, own)))
}

/**
 * A trial's failures, with Vitest's diff and line where it has them:
 * only for the trial whose error the test threw.
 */
export function failuresOfTrial(task: TaskRecord, trial: TrialRecord): TestFailure[] {
  return messagesOf(trial).map((message) => {
    const { diff, at } = task.failures?.find((failure) => hasMessage(failure, message)) ?? {}
    // Trials with different values may share a truncated message, so only the first of them gets the diff.
    const isThrown = task.trials.find((other) => messagesOf(other).includes(message)) === trial
    return { message, at, diff: isThrown || !trial.trial ? diff : undefined }
  })
}
