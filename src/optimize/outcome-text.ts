import type { PassCount } from '../trace/events.ts'
import { oneLine, plural } from '../util/text.ts'
import { shownName } from './candidate.ts'
import { passCount } from './results.ts'
import type {
  Confirmation,
  Edit,
  Iteration,
  OptimizeResult,
  Shortfall,
  StopReason,
  TaskPasses,
} from './types.ts'

const STOPS: Record<StopReason, string> = {
  max_iterations: 'it reached maxIterations',
  target_reached: 'every task that it ran passed, with a mean score of minScoreThreshold or more',
  converged: 'two rewrites in a row changed little',
  regression: 'two rewrites in a row were regressions',
  refused: 'two rewrites in a row were refused before they ran',
  budget: 'the budget was too small to go on and confirm a result',
  interrupted: 'it was interrupted',
}

export const signed = (value: number): string => `${value < 0 ? '' : '+'}${value.toFixed(1)}`

export const describeStop = (stopReason: StopReason): string =>
  `The search stopped because ${STOPS[stopReason]} (${stopReason}).`

const MOST_NAMES = 5

function namesOf(tasks: string[]): string {
  const names = tasks.slice(0, MOST_NAMES).map((task) => `"${oneLine(task, 120)}"`)
  return names.join(', ') + (tasks.length > MOST_NAMES ? ` and ${tasks.length - MOST_NAMES} more` : '')
}

/** As in "3 of 4 pass (+2)". */
export function describePasses({ results, passChange }: Pick<Iteration, 'results' | 'passChange'>): string {
  const change = passChange === undefined ? '' : ` (${passChange < 0 ? '' : '+'}${passChange})`
  return `${passCount(results)} of ${results.length} pass${change}`
}

export const outOf = ({ passed, runs }: PassCount): string => (runs ? `${passed} of ${runs}` : 'not run')

/** The note beside a task in the table of passes. */
export function noteOn(
  { task, before, after, lost }: TaskPasses,
  { heldOut, released }: Pick<OptimizeResult, 'heldOut' | 'released'>,
): string {
  return [
    lost ? 'worse' : after.passed * before.runs < before.passed * after.runs && 'lower, may be luck',
    heldOut.includes(task) && 'held out',
    released?.includes(task) && 'no longer held out',
  ]
    .filter(Boolean)
    .join('; ')
}

export const describeReleased = (tasks: string[]): string =>
  `No longer held out, so that the search could work on ${tasks.length > 1 ? 'them' : 'it'}: ${namesOf(tasks)}.`

const describeLosses = ({ tasks = [] }: Pick<Confirmation, 'tasks'>): string[] =>
  tasks
    .filter(({ lost }) => lost)
    .map(
      ({ task, before, after }) =>
        `${namesOf([task])} went from ${outOf(before)} passing to ${outOf(after)}.`,
    )

/** The result of one confirmation, as a line of progress. */
export function describeCheck(confirmation: Omit<Confirmation, 'iteration'>, unfixed: string[]): string {
  return [
    confirmation.accepted ? 'It is accepted.' : `It is refused: ${oneLine(confirmation.reason, 300)}.`,
    ...describeLosses(confirmation),
    ...(unfixed.length ? [`Still to fix: ${namesOf(unfixed)}.`] : []),
  ].join(' ')
}

const inPrompt = (name: string | undefined): string => (name === undefined ? '' : ` in ${oneLine(name, 80)}`)

export function describeSuspect(
  { place, text, reason }: { place: string; text: string; reason: string },
  name: string | undefined,
): string {
  return `Suspect${inPrompt(name)}: ${place}, "${oneLine(text, 120)}" (${reason})`
}

/** As in "Tried without line 3, 2 of 2 pass". */
export function describeEdit(edit: Edit): string {
  const { description, passed, runs, score } = edit
  return `Tried${inPrompt(shownName(edit))} ${oneLine(description, 200)}, ${passed} of ${runs} pass (score ${Math.round(score)})`
}

/** Describes the start of the search. `short` is set if the budget cannot pay for the longest confirmation. */
export function describePlan(
  { tasks, failing, sample }: { tasks: number; failing: number; sample?: number },
  short: Shortfall | undefined,
): string {
  return [
    failing
      ? `Failing: ${failing} of ${plural(tasks, 'task')}.`
      : 'The mean score is below minScoreThreshold.',
    sample && `The search uses a sample of ${sample}, and a new prompt is checked on all.`,
    short &&
      `The budget can only confirm a large gain. A small gain needs ${short.setting} of about ${short.needed}.`,
  ]
    .filter(Boolean)
    .join(' ')
}

export const describeLeftOver = (left: number, needed: number): string =>
  `The budget has room for ${plural(left, 'more run')}, but trying and confirming a rewrite takes over ${needed}.`

function describeShortfall({ setting, limit, needed, runs, perRun }: Shortfall): string {
  const unit = { 'budget.calls': ' calls', 'budget.tokens': ' tokens', 'budget.usd': ' dollars' }[
    setting as string
  ]
  const each = perRun ? `, at ${Number(perRun.toPrecision(perRun < 1000 ? 3 : 6))}${unit} each` : ''
  const flag = { 'budget.calls': ' (--max-calls)', maxEvaluations: ' (--max-evaluations)' }[setting as string]
  const more = unit && !perRun ? ' if a run is one call, and more if it is several' : ''
  return [
    `Result: not started. Finding and confirming a better prompt takes about ${plural(runs, 'run')}${each}, and ${setting} is ${limit}.`,
    `Raise ${setting}${flag ?? ''} to ${needed}${more}.`,
  ].join('\n')
}

type Outcome = Omit<OptimizeResult, 'history'> & {
  history: Pick<Iteration, 'edit' | 'outcome' | 'warnings'>[]
}

/** Describes the result of an optimization, with the figures that decided it. */
export function describeOutcome(result: Outcome): string {
  const { improved, confirmation, stopReason, iterations, shortfall, history, edits = [] } = result
  if (shortfall) return describeShortfall(shortfall)
  if (!confirmation) {
    if (stopReason === 'budget' || stopReason === 'interrupted')
      return 'Stopped before any rewrite was confirmed, so the original stays.'
    if (stopReason === 'target_reached' && !iterations)
      return 'Nothing to improve: every task already passes.'
    const rewrites = history.slice(1).filter(({ edit }) => !edit)
    if (rewrites.length && rewrites.every(({ outcome }) => outcome === 'refused'))
      return `Result: no rewrite was run, because all were refused. The original stays.\nThe last reason: ${oneLine(rewrites.at(-1)?.warnings.at(-1) ?? '', 300)}`
    const lucky = edits.some((edit) => edit.confirmation)
    return `Result: no reliable improvement. ${lucky ? 'An edit looked better but failed its check on fresh runs, and no rewrite' : 'Nothing that was tried'} did better than the original, which stays.`
  }
  const { iteration, reason } = confirmation
  const edit = history[iteration]?.edit
  const subject = edit ? `The prompt ${oneLine(edit, 200)}` : `Rewrite ${iteration}`
  const verdict = improved
    ? `improved. ${subject} did better than the original when both were run again, by more than luck explains.`
    : `no reliable improvement. ${subject} was run again beside the original, and ${reason}. The original stays.`
  const { possibleLoss } = confirmation
  return [
    `Result: ${verdict}`,
    describeFigures(confirmation),
    ...describeLosses(confirmation),
    result.released && describeReleased(result.released),
    improved &&
      possibleLoss &&
      `These runs could have missed a drop of up to ${Math.ceil(possibleLoss * 100)} points in one task's pass rate.`,
  ]
    .filter(Boolean)
    .join('\n')
}

/** Older artifacts have no count of `runs`. */
export const describeRate = (rate: number, runs?: number): string =>
  runs ? `${Math.round(rate * runs)} of ${plural(runs, 'run')}` : `${Math.round(rate * 100)}% of runs`

function describeFigures({ gain, interval, passRate, runs }: Confirmation): string {
  const range = interval ? ` (95% interval ${signed(interval.low)} to ${signed(interval.high)})` : ''
  return `On the tasks that were tested for a gain, the original passed ${describeRate(passRate.before, runs)} and the new prompt ${describeRate(passRate.after, runs)}. The score changed by ${signed(gain)} points${range}.`
}
