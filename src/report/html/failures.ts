import { escapeRegExp, everywhere, inert, oneLine, printable } from '../../util/text.ts'
import { CONFIRM_ADVICE } from '../flaky.ts'
import type { TaskRecord, TestFailure, TrialRecord } from '../run/record.ts'
import { offsetAt } from '../terminal/width.ts'
import { shown, type TimelineEntry } from '../timeline.ts'
import type { Callout, Detail, Range, ShownFailure } from './data.ts'
import { comparable } from './readable.ts'

const CARETS = /^( +)(\^+)(.*)$/
const MAX_MESSAGE_LENGTH = 20_000
const MAX_EXCERPTS = 5
const CONTEXT_LENGTH = 50

/** The range of `words` in an entry, right after `lead`. Case is ignored, as a test may have changed it. */
export function rangeIn({ text }: TimelineEntry, lead: string, words: string): Range | undefined {
  const passage = shown(lead.trimStart() + words)
  const at = comparable(text).indexOf(comparable(passage))
  const end = at + passage.length
  return words && at >= 0 ? { start: end - shown(words).length, end } : undefined
}

/** The failures of a trace, with the words that `not.toContain` or `not.toMatch` found marked in its entries. */
export function shownFailures(
  all: TestFailure[],
  entries: TimelineEntry[],
): Pick<Detail, 'failures' | 'callouts'> {
  const callouts: Callout[] = []
  const failures = all.map((failure) => {
    const own = shownFailure(failure)
    const answer = entries.findLast(({ kind }) => kind === 'reply')?.text ?? ''
    for (const { 0: words, index, input } of unwantedIn(failure, answer)) {
      const lead = input.slice(Math.max(0, index - CONTEXT_LENGTH), index).replace(/^[\udc00-\udfff]/, '')
      const tail = input.slice(index + words.length)
      const start = `\n${lead.length < index ? '…' : ''}${shown(lead).replace(/\s+/g, ' ')}`
      const found = oneLine(words, 500)
      const text = `${start}${found}${/^\s/.test(tail) ? ' ' : ''}${oneLine(tail, CONTEXT_LENGTH)}`
      own.lines.push({ text, mark: [start.length, start.length + found.length] })
      // Vitest's diff of such a failure is the whole text, with nothing marked.
      own.diff = undefined
      const ranges = entries.map((entry) => rangeIn(entry, lead, words))
      const entry = ranges.findLastIndex(Boolean)
      callouts.push({ entry, kind: 'unwanted', caption: 'An assertion forbids this', range: ranges[entry] })
    }
    return own
  })
  return { failures, callouts }
}

function unwantedIn({ message, expected, actual }: TestFailure, answer: string): RegExpExecArray[] {
  const [, quoted, slash] = / not to (?:contain|match) (?:'(.*?)…?'$|(\/))/m.exec(message) ?? []
  // A placeholder in a pattern would be read as a set of characters.
  const [, source, flags] = (slash && /^\/(?!.*\[REDACTED)(.+)\/(\w*)$/.exec(expected ?? '')) || []
  // A snapshot stores only the message, which quotes the start of each value.
  const text = actual ?? (message.includes(`'${answer.slice(0, 10)}`) ? answer : '')
  const words = quoted && escapeRegExp(expected ?? quoted)
  const pattern = source ? new RegExp(source, flags) : words && new RegExp(words)
  const matches = pattern ? [...text.matchAll(everywhere(pattern))] : []
  return matches.filter(([match]) => match.trim()).slice(0, MAX_EXCERPTS)
}

/** The carets of a message become marks, since a page wraps its lines and has no columns. */
function shownFailure({ message, diff, at }: TestFailure): ShownFailure {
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
 * the advice to confirm at its end, and its CI commands escaped.
 */
const hasMessage = ({ message }: TestFailure, own: string): boolean =>
  inert(message.replace(`\n\n${CONFIRM_ADVICE}`, '')).endsWith(inert(own))

/** The test's errors that belong to no trial: a hook's error, a timeout, or a known failure that passed. */
export function failuresOfTest({ failures = [], trials }: TaskRecord): TestFailure[] {
  const messages = trials.flatMap(messagesOf)
  return failures.filter((failure) => !messages.some((own) => hasMessage(failure, own)))
}

/** The failures of a task, or of one trial, that left no trace. */
export function failuresWithoutTrace(task: TaskRecord, trial = 0): TestFailure[] {
  const ofTest = failuresOfTest(task)
  const message = task.errorsByTrial?.[trial]
  // The test throws only the first of its trials' errors.
  if (message && !ofTest.some((failure) => hasMessage(failure, message))) return [{ message }]
  return ofTest.length || !task.error ? ofTest : [task.error]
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
