import { mean } from '../../stats/basic.ts'
import { eventsNamed } from '../../trace/events.ts'
import type { Run } from '../../trace/view.ts'
import { groupBy } from '../../util/group-by.ts'
import { toolChanges } from '../diff/compare-snapshots.ts'
import { type Parting, partingOf, sharedLength } from '../diff/first-difference.ts'
import type { TimelineEntry } from '../timeline.ts'
import { formatPoints } from '../units.ts'
import type { Callout, Comparison, OverviewRow } from './data.ts'
import { rangeIn } from './failures.ts'

const MAX_MARKED = 200
const SHOWN_BY: Partial<Record<Parting['after']['label'], TimelineEntry['kind'][]>> = {
  'user says': ['user', 'asked'],
  'is asked': ['user', 'asked'],
  calls: ['call'],
  replies: ['reply'],
  gets: ['result', 'error'],
}

/** A trial or a variant. `index` is its row's, and `run` is undefined if it left no trace. */
export interface Compared {
  index: number
  row: OverviewRow
  entries: TimelineEntry[]
  run?: Run
}

type Column = Compared & { title: string; tally?: string }
/** Stores the diff of two texts, and returns its index. */
type StoreDiff = (before: string, after: string) => number

const hasPassed = ({ row }: Compared): boolean => row.result === 'passed'

function tallyOf(trials: Compared[]): string {
  return trials.some(({ row }) => row.result)
    ? `${trials.filter(hasPassed).length} of ${trials.length} trials passed`
    : `${trials.length} trials`
}

/** Each task's trials, and its variants, by the id that their rows share. */
export function* comparisonsOf(all: Compared[], storeDiff: StoreDiff): Generator<[string, Comparison]> {
  for (const [id, trials] of groupBy(all, ({ row }) => (row.trial && row.taskId) || '')) {
    if (!id || trials.length < 2) continue
    const columns = trials
      .map((trial) => ({ ...trial, title: `Trial ${trial.row.trial}` }))
      .sort((a, b) => Number(a.row.trial) - Number(b.row.trial))
    const scores = trials.flatMap(({ row }) => row.score ?? [])
    const subtitle = `${tallyOf(trials)}${scores.length ? `, mean score ${formatPoints(mean(scores))}` : ''}.`
    // A trial that passed shows what should have happened.
    yield [id, { subtitle, ...compare(columns, columns.filter(hasPassed), storeDiff) }]
  }
  for (const [id, runs] of groupBy(all, ({ row }) => row.variantsId ?? '')) {
    const variants = groupBy(runs, ({ row }) => row.variant ?? '')
    if (!id || variants.size < 2) continue
    const columns = Array.from(variants, ([title, trials]) => ({
      ...((trials.find((trial) => !hasPassed(trial)) ?? trials[0]) as Compared),
      title,
      tally: trials.length > 1 && trials.every(({ row }) => row.trial) ? tallyOf(trials) : undefined,
    }))
    yield [id, { subtitle: `${variants.size} variants.`, ...compare(columns, [], storeDiff) }]
  }
}

/** Compares each column with the first that has a trace, looking among `preferred` first. */
function compare(all: Column[], preferred: Column[], storeDiff: StoreDiff): Omit<Comparison, 'subtitle'> {
  const reference = [...preferred, ...all].find(({ run }) => run) ?? (all[0] as Column)
  const others = all
    .filter((column) => column !== reference)
    .map((column) => ({ ...column, parting: partingFrom(reference, column) }))
  const [earliest] = others
    .filter(({ parting }) => parting)
    .sort((a, b) => Number(a.parting?.rank) - Number(b.parting?.rank))
  const first = { ...reference, parting: earliest && partingFrom(earliest, reference) }
  const columns = [first, ...others].map((column) => {
    const { index, title, tally, run, parting, entries } = column
    const likeness = parting ? `first differs at step ${parting.step}` : 'the same steps'
    const caption = `First difference from ${(column === first ? earliest : reference)?.title}`
    return {
      row: index,
      title,
      tally,
      says: !run ? 'no trace' : column === first ? 'the others are compared with it' : likeness,
      callout: parting && calloutOf(parting, entries, caption),
    }
  })
  const edits = others.flatMap(({ title, run }) =>
    (run && reference.run ? editsBetween(reference.run, run) : []).map(({ name, before, after }) => ({
      title: `${name}: ${title} against ${reference.title}`,
      diff: storeDiff(before, after),
    })),
  )
  return { columns, edits }
}

const partingFrom = ({ run: other }: Compared, { run }: Compared): Parting | undefined =>
  other && run && partingOf(other, run)

/** With several agents, the prompts that both runs share are left out, whatever their order. */
function editsBetween(old: Run, now: Run): ReturnType<typeof toolChanges> {
  const promptsOf = ({ events }: Run): string[] =>
    eventsNamed(events, 'prompt').map(({ data }) => data.text.trimEnd())
  const onlyIn = (own: string[], other: string[]): string =>
    own.filter((text) => !other.includes(text)).join('\n\n')
  const [olds, nows] = [promptsOf(old), promptsOf(now)]
  const [before, after] = [onlyIn(olds, nows), onlyIn(nows, olds)]
  return [...(before === after ? [] : [{ name: 'The prompt', before, after }]), ...toolChanges(old, now)]
}

function calloutOf(parting: Parting, entries: TimelineEntry[], caption: string): Callout | undefined {
  const { before, after, index, text } = parting
  const inStep = entries.filter(({ step }) => step === after.step?.step)
  const compared = inStep.filter(({ kind }) => SHOWN_BY[after.label]?.includes(kind))
  // If this run lacks the part, mark the last one that was compared, or else the step's start or the run's end.
  const entry = compared[index] ?? compared.at(-1) ?? inStep[0] ?? entries.at(-1)
  if (!entry) return undefined
  const [own = '', other] = [after.parts[index], before.label === after.label && before.parts[index]]
  // Masking changes the length of only what comes before the difference.
  const [start, end] = (other ? unshared(own, other) : []).map((at) => at + text.length - own.length)
  const range = other ? rangeIn(entry, text.slice(0, start), text.slice(start, end)) : undefined
  return { entry: entries.indexOf(entry), kind: 'differs', caption, range }
}

const isInWord = (character = ''): boolean => /[\w\ud800-\udfff.-]/.test(character)

/** What is left of `text` without the prefix and suffix that it shares with `other`, in whole words. */
function unshared(text: string, other: string): [start: number, end: number] {
  let [start, end] = [sharedLength(text, other), text.length]
  const surplus = other.length - text.length
  while (end > start && end + surplus > start && text[end - 1] === other[end - 1 + surplus]) end--
  while (isInWord(text[start - 1])) start--
  end = Math.min(end, start + MAX_MARKED)
  while (isInWord(text[end])) end++
  return [start, end]
}
