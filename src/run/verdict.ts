import type { Trace } from '../analysis/types.ts'
import type { Gateway } from '../gateway/gateway.ts'
import { eventsNamed, type Status } from '../trace/events.ts'
import { messageOf } from '../util/errors.ts'
import { plural } from '../util/text.ts'
import type { RunOptions } from './options.ts'

const ENDINGS: Record<Exclude<Status, 'completed'>, string> = {
  max_turns: 'the agent had not answered yet. Raise "maxTurns" if the task needs more',
  stalled: 'its last calls brought nothing new. Raise "stallWindow" if it is meant to poll',
  max_tokens: 'the reply ran out of tokens. Raise "maxTokens"',
  refusal: 'the model refused to go on',
  stopped: 'the provider stopped the reply',
  empty: 'the model said nothing',
  threw: 'the agent threw',
  incomplete: 'the agent stopped with a tool call unanswered, and gave no answer',
}

/** What a task must meet, beside ending well and its scorers' thresholds. */
export interface Checks {
  threshold?: number
  /** Stored with the outcome, so that a task's snapshots say whether it passed. */
  passRate?: number
  assert?(trace: Trace, state: unknown): unknown
  /** Changes when `assert`, or what it is given, does. */
  digest?(): string
  /** The message of an assertion that failed without throwing. */
  softFailure?(): { message: string } | undefined
  /** The message for a score below the threshold. */
  describeScore?(trace: Trace, wanted: string): string
}

/** The agent did badly, as opposed to something keeping it from being judged. */
export class EvalFailure extends Error {
  override readonly name = 'AssertionError'
}

/** A failure of "assert" that is no error of its own. */
class AssertFailure extends EvalFailure {}

export const isFromAssert = (failure: Error, thrown: Error | undefined): boolean =>
  failure instanceof AssertFailure || !(failure instanceof EvalFailure || failure === thrown)

/** Why a run does not pass, if it does not. */
export async function failureOf(
  { trace, state, thrown }: { trace: Trace; state: unknown; thrown?: Error },
  { allowStatus = [], scorers = [], checks }: RunOptions<unknown> & { checks?: Checks },
  gateway: Gateway,
  inTime: <T>(what: string, work: () => Promise<T>) => Promise<T>,
): Promise<Error | undefined> {
  if (trace.status !== 'completed' && !allowStatus.includes(trace.status))
    return thrown ?? endingFailure(trace, trace.status)
  if (!checks) return undefined

  const { assert, threshold = 0, describeScore } = checks
  try {
    const asserting = assert && gateway.as({ name: 'assert' }, () => assert(trace, state))
    // What `expect(...).resolves` returns has a `then`, and is no Promise.
    const returned =
      typeof (asserting as PromiseLike<unknown> | undefined)?.then === 'function'
        ? await inTime('"assert"', () => Promise.resolve(asserting).finally(() => gateway.settle()))
        : asserting
    if (returned === false || returned === null) return new AssertFailure(`"assert" returned ${returned}.`)
  } catch (caught) {
    return caught instanceof Error ? caught : new AssertFailure(messageOf(caught))
  }

  const { score, scores } = trace.analysis
  const wanted = `of at least ${threshold}`
  if (score < threshold)
    return new EvalFailure(describeScore?.(trace, wanted) ?? `Expected a score ${wanted}, got ${score}`)
  const missed = scorers.find(({ name, threshold: lowest = 0 }) => (scores[name] ?? 0) < lowest)
  return (
    missed &&
    new EvalFailure(
      `Expected the scorer "${missed.name}" to give at least ${missed.threshold}, and it gave ${scores[missed.name]}.`,
    )
  )
}

function endingFailure({ steps, events }: Trace, status: keyof typeof ENDINGS): EvalFailure {
  const detail = eventsNamed(events, 'model.response').at(-1)?.data.stopDetail
  return new EvalFailure(
    `The run ended with status "${status}" after ${plural(steps.length, 'step')}: ${ENDINGS[status]}${detail ? ` (${detail})` : ''}.`,
  )
}
