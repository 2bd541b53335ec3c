import type { Detail } from '../html/data.ts'
import type { TimelineEntry } from '../timeline.ts'

/** The entries that show each of a step's `aspects`. */
const SHOWN_BY: ((entries: TimelineEntry[]) => TimelineEntry[])[] = [
  (entries) => ofKind(entries, 'user', 'asked'),
  (entries) => (ofKind(entries, 'call').length ? ofKind(entries, 'call') : ofKind(entries, 'reply')),
  (entries) => ofKind(entries, 'result', 'error'),
]
const ofKind = (entries: TimelineEntry[], ...kinds: TimelineEntry['kind'][]): TimelineEntry[] =>
  entries.filter(({ kind }) => kinds.includes(kind))

export interface FirstDifference {
  step: number
  aspect: number
}

/** Where two runs part ways. Thinking, and what is said beside a call, do not count. */
export function firstDifference(a: Detail, b: Detail): FirstDifference | undefined {
  for (let index = 0; index < Math.max(a.steps.length, b.steps.length); index++) {
    const [one, other] = [a.steps[index]?.aspects, b.steps[index]?.aspects]
    const aspect = one && other ? one.findIndex((digest, place) => digest !== other[place]) : 1
    if (aspect >= 0) return { step: index + 1, aspect }
  }
  return undefined
}

/** The index of the entry of `own` that shows a difference, and the words in it that `other` does not have. */
export function placeOf(
  { step, aspect }: FirstDifference,
  own: Detail,
  other: Detail,
): { index: number; range?: { start: number; end: number } } {
  const inStep = ({ entries }: Detail): TimelineEntry[] => entries.filter((entry) => entry.step === step)
  const [mine = [], theirs = []] = [own, other].map((detail) => SHOWN_BY[aspect]?.(inStep(detail)))
  const at = mine.findIndex(({ text }, place) => text !== theirs[place]?.text)
  // If no entry of this run differs, mark the last one that was compared,
  // or else the step's start or the run's end.
  const entry = mine[at] ?? mine.at(-1) ?? inStep(own)[0] ?? own.entries.at(-1)
  const counterpart = theirs[at]
  const range = entry && counterpart?.kind === entry.kind ? unshared(entry.text, counterpart.text) : undefined
  return { index: entry ? own.entries.indexOf(entry) : -1, range }
}

const MAX_MARKED = 200
const isInWord = (character = ''): boolean => /[\w\udc00-\udfff.-]/.test(character)

/** The range of `text` left after removing the prefix and suffix that it shares with `other`, in whole words. */
function unshared(text: string, other: string): { start: number; end: number } | undefined {
  let [start, end] = [0, text.length]
  while (start < end && text[start] === other[start]) start++
  const surplus = other.length - text.length
  while (end > start && end + surplus > start && text[end - 1] === other[end - 1 + surplus]) end--
  while (start > 0 && (isInWord(text[start - 1]) || /[\ud800-\udbff]/.test(text[start - 1] ?? ''))) start--
  end = Math.min(end, start + MAX_MARKED)
  while (end < text.length && isInWord(text[end])) end++
  return end > start ? { start, end } : undefined
}
