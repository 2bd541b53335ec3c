import { mean, passAll, passAny, sum, wilson } from '../../stats/basic.ts'
import { groupBy } from '../../util/group-by.ts'
import { oneLine, plural } from '../../util/text.ts'
import { formatFlakiness } from '../flaky.ts'
import { describeGate, enoughPassed, isUnchecked, withoutFlaky } from '../gate.ts'
import { firstOf, formatTally, tally } from '../groups.ts'
import { formatVerdict, pairedVerdict } from '../paired.ts'
import type { TableRow } from '../table.ts'
import { describeDismissed, THINKING_WITHHELD } from '../terminal/analysis.ts'
import { formatCount, formatPercent, formatPoints, formatRange, formatUsd, NONE, totalUsd } from '../units.ts'
import { evalName } from './changed-tasks.ts'
import { livePairs, type TaskRecord, type TrialRecord } from './record.ts'
import { judgedOf, type ResultColumns, resultColumns, scoreOf } from './result-columns.ts'

const MAX_FAILURES = 3
/** pass@k and pass^k are given for this k as well as for the number of trials. */
const USUAL_K = 3

const ERRORS: Record<NonNullable<TaskRecord['error']>['code'], string> = {
  stale: 'stale recording',
  missing: 'missing recording',
  provider: 'provider error',
  budget: 'budget spent',
  timeout: 'timeout',
  config: 'configuration error',
  input: 'unreadable input',
  disk: 'disk error',
  'unreadable-reply': 'unreadable reply from the judge',
  agent: "error in the agent's code",
}

/** `isWorse` is the verdict of a live run, which fails the eval even if each task passed. */
type EvalRow = TableRow & { isWorse?: boolean; hasUncheckedGate?: boolean }

/** One row for each eval of a run, or for each of its variants. */
export async function evalTable(tasks: TaskRecord[]): Promise<{ header: string[]; rows: EvalRow[] }> {
  const evals = [...groupBy(tasks, (task) => JSON.stringify([task.file, evalName(task)])).values()]
  const uses = new Map(tally(evals.map(([first]) => evalName(first as TaskRecord))))
  const nameOf = (task: TaskRecord): string =>
    uses.get(evalName(task)) === 1 ? evalName(task) : `${evalName(task)} (${task.file})`
  const columns = resultColumns(tasks)
  return {
    header: ['Eval', 'Passed', ...columns.header, 'Threshold', 'Tokens', 'Cost', 'Tasks'],
    rows: await Promise.all(evals.map((own) => evalRow(nameOf(own[0] as TaskRecord), own, columns))),
  }
}

async function evalRow(name: string, tasks: TaskRecord[], columns: ResultColumns): Promise<EvalRow> {
  const judged = judgedOf(tasks)
  const results = columns.of(tasks)
  const trials = tasks.flatMap((task) => task.trials)
  const failed = tasks.filter(({ passed, error, tolerated }) => !passed && !error && !tolerated)
  const tolerated = tasks.filter((task) => task.tolerated)
  const flaky = tasks.filter((task) => task.tolerated === 'flaky')
  const whole = tasks.find((task) => task.gate)?.gate
  const gate = whole && withoutFlaky(whole, flaky.length)
  const counted = tasks.filter((task) => !task.fails && !flaky.includes(task))
  const passes = counted.filter(({ passed }) => passed).length
  const errors = errorNotes(tasks)
  const patterns = trials.flatMap(({ findings }) => findings.map(({ pattern }) => pattern))
  const uncounted = trials.flatMap(({ advisory = [] }) => advisory)
  const advisory = uncounted.filter(({ dismissed }) => !dismissed).map(({ pattern }) => pattern)
  const dismissals = new Set(uncounted.filter(({ dismissed }) => dismissed).map(describeDismissed))
  const withheld = trials.filter(({ thinkingWithheld }) => thinkingWithheld).length
  const isLive = judged.some((task) => sourceOf(task) === 'live')
  const live = isLive ? await pairedVerdict(livePairs(judged)) : undefined
  const isWorse = live?.verdict === 'worse'
  return {
    isWorse,
    hasUncheckedGate: gate && isUnchecked(gate, passes, counted.length),
    tone: failed.length || isWorse ? 'bad' : errors.length ? 'warning' : 'good',
    cells: [
      name,
      judged.length ? `${tasks.filter(({ passed }) => passed).length}/${tasks.length}` : NONE,
      ...results.cells,
      thresholdOf(tasks),
      trials.length ? formatCount(sum(trials.map(({ tokens }) => tokens))) : NONE,
      trials.length ? formatUsd(totalUsd(trials)) : NONE,
      tally(tasks.map(sourceOf))
        .map(([source, count]) => (source === 'error' ? plural(count, source) : `${count} ${source}`))
        .join(', '),
    ],
    notes: [
      ...(gate ? [describeGate(gate, passes, counted.length)] : []),
      ...firstOf(failed.map(failureNote), MAX_FAILURES),
      ...errors,
      ...firstOf(tolerated.map(failureNote), MAX_FAILURES),
      ...firstOf(runNotes(tasks), MAX_FAILURES),
      ...results.notes,
      ...(await trialNotes(judged)),
      ...(isLive ? [`Against the snapshots: ${live ? formatVerdict(live) : 'none to compare with'}`] : []),
      ...(patterns.length ? [`Patterns: ${formatTally(patterns)}`] : []),
      ...(advisory.length ? [`Not counted (decidedBy): ${formatTally(advisory)}`] : []),
      ...firstOf([...dismissals], MAX_FAILURES),
      ...(withheld ? [`${THINKING_WITHHELD}: ${plural(withheld, 'run')}`] : []),
    ],
  }
}

function sourceOf({ error, trials }: TaskRecord): TrialRecord['source'] | 'error' {
  return error ? 'error' : (trials.find(({ source }) => source !== 'replayed')?.source ?? 'replayed')
}

function thresholdOf(tasks: TaskRecord[]): string {
  const thresholds = [...new Set(tasks.flatMap(({ threshold }) => threshold ?? []))].sort((a, b) => a - b)
  return thresholds.length > 1 ? `${thresholds[0]}–${thresholds.at(-1)}` : String(thresholds[0] ?? NONE)
}

const firstLine = (message: string): string => oneLine(message.trim().split('\n', 1)[0] ?? '', 200)

function failureNote({ task, trials, tolerated, fails, passRate = 1 }: TaskRecord): string {
  const name = `"${oneLine(task, 60)}"`
  if (fails && !tolerated && trials.length && enoughPassed(trials, passRate))
    return `${name} has "fails: true", but now passes`
  const flakiness = tolerated === 'flaky' && trials[0]?.flaky
  if (flakiness) return `Flaky ${name}: ${formatFlakiness(flakiness)}`
  const reason = trials.find(({ failure }) => failure)?.failure
  return `${tolerated ? `Tolerated by ${tolerated}:` : 'Failed'} ${name}${reason ? `: ${firstLine(reason)}` : ''}`
}

function runNotes(tasks: TaskRecord[]): string[] {
  const noted = tasks.flatMap(({ task, trials }) =>
    [...new Set(trials.flatMap(({ notes = [] }) => notes))].map((note) => ({ task, note })),
  )
  return [...groupBy(noted, ({ note }) => note)].map(([note, same]) => {
    const names = same.map(({ task }) => `"${oneLine(task, 60)}"`)
    return `${firstOf(names, MAX_FAILURES).join(', ')}: ${oneLine(note, 300)}`
  })
}

function errorNotes(tasks: TaskRecord[]): string[] {
  const errors = tasks.flatMap(({ error }) => error ?? [])
  return [...groupBy(errors, ({ code }) => ERRORS[code])].map(
    ([cause, same]) =>
      `${plural(same.length, 'task')} not scored (${cause}): ${firstLine(same[0]?.message ?? '')}`,
  )
}

async function trialNotes(judged: TaskRecord[]): Promise<string[]> {
  const tasks = judged.filter(({ trials }) => trials.some(({ trial = 1 }) => trial > 1))
  const [first] = tasks
  if (!first) return []
  const { meanInterval } = await import('../../stats/compare.ts')
  // The trials of one task are not independent of each other, so each task counts once.
  const scores = tasks.length > 1 ? tasks.map(scoreOf) : first.trials.map(({ score }) => score)
  const interval = meanInterval(scores) ?? { low: 0, high: 100 }
  const asScore = (value: number): string => formatPoints(Math.min(100, Math.max(0, value)))

  const counts = tasks.map(({ trials }) => ({
    passes: trials.filter(({ passed }) => passed).length,
    runs: trials.length,
  }))
  const [passes, runs] = [sum(counts.map((count) => count.passes)), sum(counts.map((count) => count.runs))]
  const fewest = counts.reduce((least, count) => Math.min(least, count.runs), runs)
  const chance = (estimate: typeof passAll, k: number): string =>
    mean(counts.map((count) => estimate(count.passes, count.runs, k))).toFixed(3)
  return [
    `Mean score ${asScore(mean(scores))} (95% interval ${formatRange(interval, asScore)})`,
    `${passes} of ${runs} trials passed: ${formatPercent(passes / runs)} (95% interval ${formatRange(wilson(passes, runs), formatPercent)})`,
    [...new Set([Math.min(USUAL_K, fewest), fewest])]
      .map((k) => `pass@${k} ${chance(passAny, k)}, pass^${k} ${chance(passAll, k)}`)
      .join(', '),
  ]
}
