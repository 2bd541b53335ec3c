import type { Trace } from '../../analysis/types.ts'
import { canonicalSchema } from '../../gateway/compare/canonical-schema.ts'
import { analyzeAsScored, storedScoring, verdictsOf } from '../../run/scoring.ts'
import { mean } from '../../stats/basic.ts'
import type { Measure, TrialPair } from '../../stats/verdict.ts'
import { eventsNamed, type ToolDefinition } from '../../trace/events.ts'
import { parseTrace } from '../../trace/jsonl.ts'
import { type Run, totalSpend, viewRun } from '../../trace/view.ts'
import { groupBy } from '../../util/group-by.ts'
import { canonicalJson } from '../../util/json.ts'
import { withLineFeeds } from '../../util/text.ts'
import { type PairedVerdict, pairedVerdict } from '../paired.ts'
import { promptHunks } from '../prompt-hunks.ts'
import { lastScored } from '../run/as-tested.ts'
import { totalUsd } from '../units.ts'
import { type FirstDifference, firstDifference } from './first-difference.ts'
import { type Outcomes, outcomesOf, storesOutcome } from './outcomes.ts'

/** The text of each snapshot, by its path. */
export type Snapshots = Map<string, string>

/** A task's recordings at one end of the comparison. Tokens and cost are means over its trials. */
export interface Side extends Outcomes {
  score: number
  scores: number[]
  /** `mixed` if only some trials were judged. */
  basis: Trace['analysis']['basis'] | 'mixed'
  statuses: Trace['status'][]
  patterns: string[]
  tokens: number
  usd: number | undefined
  model: string | undefined
}

export interface TaskChange {
  eval: string
  task: string
  variant: string | undefined
  file: string
  change: 'added' | 'removed' | 'changed'
  /** The recordings are the same: only their format or their stored outcome changed. */
  sameRun: boolean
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
  /** Over the changed tasks. Undefined if there is none that can be compared. */
  verdict: DiffVerdict | undefined
  /** How many tasks passed and now fail. */
  broken: number
  fixed: number
  /** How many more passed and now fail, and were found to be flaky. */
  flaky: number
  prompts: PromptChange[]
  /** The edits to the tools' descriptions and schemas. */
  tools: PromptChange[]
  tasks: TaskChange[]
  unchanged: number
  unchangedWithoutOutcome: number
}

export async function compareSnapshots(
  ref: string,
  before: Snapshots,
  after: Snapshots,
): Promise<SnapshotDiff> {
  const files = [...new Set([...before.keys(), ...after.keys()])].sort(byTrial)
  const byTask = groupBy(files, (file) => file.replace(TRIAL, '.jsonl'))
  const prompts = new Map<string, PromptChange>()
  const tools = new Map<string, PromptChange>()
  const tasks: TaskChange[] = []
  let unchangedWithoutOutcome = 0
  for (const [file, trials] of byTask) {
    const isSame = (trial: string): boolean =>
      withLineFeeds(before.get(trial) ?? '') === withLineFeeds(after.get(trial) ?? '')
    if (trials.every(isSame)) {
      if (!trials.every((trial) => storesOutcome(after.get(trial) ?? ''))) unchangedWithoutOutcome++
      continue
    }
    const [old, now] = [tracesOf(trials, before, `${ref}:`), tracesOf(trials, after, '')]
    const task = compareTask(file, old, now)
    tasks.push(task)
    const prompt = promptChange(task.eval, old[0], now[0])
    if (prompt) prompts.set(editOf(prompt), prompt)
    for (const tool of toolChanges(old[0], now[0])) tools.set(editOf(tool), tool)
  }
  return {
    ref,
    verdict: await verdictOn(tasks),
    broken: tasks.filter((task) => flipOf(task) === 'broken').length,
    fixed: tasks.filter((task) => flipOf(task) === 'fixed').length,
    flaky: tasks.filter((task) => flipOf(task) === 'flaky').length,
    prompts: [...prompts.values()],
    tools: [...tools.values()],
    tasks,
    unchanged: byTask.size - tasks.length,
    unchangedWithoutOutcome,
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

export function flipOf({ before, after }: TaskChange): 'broken' | 'fixed' | 'flaky' | undefined {
  if (before?.passed === undefined || after?.passed === undefined || before.passed === after.passed)
    return undefined
  return after.passed ? 'fixed' : after.flaky ? 'flaky' : 'broken'
}

/** Scores with and without a judge are not on one scale. */
export const hasComparableScores = ({ before, after }: TaskChange): boolean =>
  before !== undefined && before.basis !== 'mixed' && before.basis === after?.basis

/**
 * Whether a task's files changed while its recording and results did not,
 * as when `-u` first stores an outcome.
 */
export function isOnlyRewritten(task: TaskChange): boolean {
  const { sameRun, before, after } = task
  if (!sameRun || flipOf(task)) return false
  return !before?.trials || !after?.trials || canonicalJson(before.trials) === canonicalJson(after.trials)
}

function pairOf(task: TaskChange): TrialPair[] {
  const { before, after } = task
  const trials = ({ scores, trials }: Side): TrialPair['before'] =>
    scores.map((score, index) => ({
      ...trials?.[index],
      score: hasComparableScores(task) ? score : undefined,
    }))
  return before && after && !isOnlyRewritten(task) ? [{ before: trials(before), after: trials(after) }] : []
}

/** The recorded events, without the header and the outcome. */
function recordingOf(trials: Trace[]): string {
  return canonicalJson(
    trials.map(({ events, model }) => [
      model,
      events.flatMap(({ name, ts, data }) =>
        name === 'outcome' || name === 'trace.start' ? [] : { name, ts, ...data, isPartial: undefined },
      ),
    ]),
  )
}

function tracesOf(files: string[], snapshots: Snapshots, prefix: string): Trace[] {
  return files.flatMap((file) => {
    const text = snapshots.get(file)
    if (text === undefined) return []
    const run = viewRun(parseTrace(text, prefix + file))
    const scored = lastScored(run)
    return { ...run, analysis: analyzeAsScored(run, scored ?? storedScoring(run), verdictsOf(run, scored)) }
  })
}

function compareTask(file: string, old: Trace[], now: Trace[]): TaskChange {
  const [before, after] = [sideOf(old), sideOf(now, old[0])]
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
    variant: start?.variant,
    file,
    change: !before ? 'added' : after ? 'changed' : 'removed',
    sameRun: recordingOf(old) === recordingOf(now),
    before,
    after,
    gained: only(after, before),
    lost: after ? only(before, after) : [],
    toolsChanged: Boolean(before && after) && canonicalJson(old[0]?.tools) !== canonicalJson(now[0]?.tools),
    firstDifference: differences[0],
  }
}

function sideOf(trials: Trace[], earlier?: Trace): Side | undefined {
  const [first] = trials
  if (!first) return undefined
  const scores = trials.map(({ analysis }) => analysis.score)
  const spends = trials.map(({ events }) => totalSpend(events))
  const usd = totalUsd(spends)
  return {
    ...outcomesOf(trials, earlier),
    score: mean(scores),
    scores,
    basis: trials.every(({ analysis }) => analysis.basis === first.analysis.basis)
      ? first.analysis.basis
      : 'mixed',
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

export function toolChanges(old?: Run, now?: Run): PromptChange[] {
  const textOf = ({ description = '', schema }: ToolDefinition): string =>
    `${description}\n${canonicalJson(canonicalSchema(schema), 2)}\n`
  return (now?.tools ?? []).flatMap((tool) => {
    const was = old?.tools?.find(({ name }) => name === tool.name)
    const [before, after] = [was && textOf(was), textOf(tool)]
    return before && before !== after ? { name: `The tool ${tool.name}`, before, after } : []
  })
}

function editOf({ name, before, after }: PromptChange): string {
  const edited = promptHunks(before, after)
    .flat()
    .filter((line) => line[0] !== ' ')
  return JSON.stringify([name, edited])
}
