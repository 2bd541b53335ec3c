import { analyzeOffline } from '../../analysis/analyze.ts'
import type { Trace } from '../../analysis/types.ts'
import { mean } from '../../stats/basic.ts'
import type { Measure, TrialPair } from '../../stats/verdict.ts'
import { eventsNamed } from '../../trace/events.ts'
import { parseTrace } from '../../trace/jsonl.ts'
import { totalSpend, viewRun } from '../../trace/view.ts'
import { canonicalJson } from '../../util/json.ts'
import { withLineFeeds } from '../../util/text.ts'
import { groupBy } from '../groups.ts'
import { promptHunks } from '../optimization-text.ts'
import { type PairedVerdict, pairedVerdict } from '../paired.ts'
import { totalUsd } from '../units.ts'
import { type FirstDifference, firstDifference } from './first-difference.ts'

/** The text of each snapshot, by its path. */
export type Snapshots = Map<string, string>

/** A task's recordings at one end of the comparison. Tokens and cost are means over its trials. */
export interface Side {
  score: number
  scores: number[]
  basis: Trace['analysis']['basis']
  statuses: Trace['status'][]
  patterns: string[]
  tokens: number
  usd: number | undefined
  model: string | undefined
}

export interface TaskChange {
  eval: string
  task: string
  file: string
  change: 'added' | 'removed' | 'changed'
  before?: Side
  after?: Side
  gained: string[]
  lost: string[]
  toolsChanged: boolean
  firstDifference?: FirstDifference & { trial: number }
}

/** An edit of a prompt. Tasks that fill it with different `vars` share one, if the edited lines are the same. */
export interface PromptChange {
  /** Its file, or else the eval that uses it. */
  name: string
  before: string
  after: string
}

/** `change`, `interval` and `tasks` are those of the score. */
type DiffVerdict = PairedVerdict & Partial<Pick<Measure, 'change' | 'interval' | 'tasks'>>

/** What `tracegate diff --json` prints. */
export interface SnapshotDiff {
  ref: string
  /** Over the changed tasks. Undefined if there is none whose scores can be compared. */
  verdict: DiffVerdict | undefined
  prompts: PromptChange[]
  tasks: TaskChange[]
  unchanged: number
}

export async function compareSnapshots(
  ref: string,
  before: Snapshots,
  after: Snapshots,
): Promise<SnapshotDiff> {
  const files = [...new Set([...before.keys(), ...after.keys()])].sort(byTrial)
  const byTask = groupBy(files, (file) => file.replace(TRIAL, '.jsonl'))
  const prompts = new Map<string, PromptChange>()
  const tasks: TaskChange[] = []
  for (const [file, trials] of byTask) {
    const isSame = (trial: string): boolean =>
      withLineFeeds(before.get(trial) ?? '') === withLineFeeds(after.get(trial) ?? '')
    if (trials.every(isSame)) continue
    const [old, now] = [tracesOf(trials, before, `${ref}:`), tracesOf(trials, after, '')]
    const task = compareTask(file, old, now)
    tasks.push(task)
    const prompt = promptChange(task.eval, old[0], now[0])
    if (prompt) prompts.set(editOf(prompt), prompt)
  }
  return {
    ref,
    verdict: await verdictOn(tasks),
    prompts: [...prompts.values()],
    tasks,
    unchanged: byTask.size - tasks.length,
  }
}

async function verdictOn(tasks: TaskChange[]): Promise<DiffVerdict | undefined> {
  const verdict = await pairedVerdict(tasks.flatMap(pairOf))
  const { change, interval, tasks: count = 0 } = verdict?.score ?? {}
  return verdict && { ...verdict, change, interval, tasks: count }
}

const TRIAL = /\.trial-(\d+)\.jsonl$/
const trialOf = (file: string): number => Number(TRIAL.exec(file)?.[1] ?? 1)
const byTrial = (a: string, b: string): number => trialOf(a) - trialOf(b) || (a < b ? -1 : 1)

/** Scores with and without a judge are not on one scale. */
export function pairOf({ before, after }: TaskChange): TrialPair[] {
  const trials = ({ scores }: Side): TrialPair['before'] => scores.map((score) => ({ score }))
  return before && before.basis === after?.basis ? [{ before: trials(before), after: trials(after) }] : []
}

function tracesOf(files: string[], snapshots: Snapshots, prefix: string): Trace[] {
  return files.flatMap((file) => {
    const text = snapshots.get(file)
    if (text === undefined) return []
    const run = viewRun(parseTrace(text, prefix + file))
    return { ...run, analysis: analyzeOffline(run, {}, eventsNamed(run.events, 'judge')) }
  })
}

function compareTask(file: string, old: Trace[], now: Trace[]): TaskChange {
  const [before, after] = [sideOf(old), sideOf(now)]
  const start = eventsNamed((now[0] ?? old[0])?.events ?? [], 'trace.start')[0]?.data
  const only = (side?: Side, other?: Side): string[] =>
    side?.patterns.filter((pattern) => !other?.patterns.includes(pattern)) ?? []
  const differences = old.flatMap((trace, index) => {
    const difference = now[index] && firstDifference(trace, now[index])
    return difference ? { ...difference, trial: index + 1 } : []
  })
  return {
    eval: start?.eval ?? file.split('/').at(-2) ?? '',
    task: start?.task ?? file,
    file,
    change: !before ? 'added' : after ? 'changed' : 'removed',
    before,
    after,
    gained: only(after, before),
    lost: after ? only(before, after) : [],
    toolsChanged: Boolean(before && after) && canonicalJson(old[0]?.tools) !== canonicalJson(now[0]?.tools),
    firstDifference: differences[0],
  }
}

function sideOf(trials: Trace[]): Side | undefined {
  const [first] = trials
  if (!first) return undefined
  const scores = trials.map(({ analysis }) => analysis.score)
  const spends = trials.map(({ events }) => totalSpend(events))
  const usd = totalUsd(spends)
  return {
    score: mean(scores),
    scores,
    basis: first.analysis.basis,
    statuses: [...new Set(trials.map(({ status }) => status))].sort(),
    patterns: [...new Set(trials.flatMap(({ analysis }) => analysis.findings.map(({ pattern }) => pattern)))],
    tokens: mean(spends.map(({ totalTokens }) => totalTokens)),
    usd: usd && usd / trials.length,
    model: first.model,
  }
}

function promptChange(evalName: string, old?: Trace, now?: Trace): PromptChange | undefined {
  if (!old || !now || old.prompt.trimEnd() === now.prompt.trimEnd()) return undefined
  const name = eventsNamed(now.events, 'prompt')[0]?.data.file ?? evalName
  return { name, before: old.prompt, after: now.prompt }
}

function editOf({ name, before, after }: PromptChange): string {
  const edited = promptHunks(before, after)
    .flat()
    .filter((line) => line[0] !== ' ')
  return JSON.stringify([name, edited])
}
