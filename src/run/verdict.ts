import { hasRubric } from '../analysis/options.ts'
import type { Trace } from '../analysis/types.ts'
import { whyUnchecked } from '../analysis/unchecked.ts'
import type { Gateway } from '../gateway/gateway.ts'
import { eventsNamed, type Status } from '../trace/events.ts'
import { messageOf, TracegateError } from '../util/errors.ts'
import { isObject, toJson } from '../util/json.ts'
import { indent, oneLine, plural, printable, sections } from '../util/text.ts'
import { thrownText } from '../util/thrown.ts'
import type { RunOptions } from './options.ts'
import { type Lens, revealed } from './revealed.ts'

const ENDINGS: Record<Exclude<Status, 'completed'>, string> = {
  max_turns: 'the agent had not answered yet. Raise "maxTurns" if the task needs more',
  stalled: 'its last calls brought nothing new. Raise "stallWindow" if it is meant to poll',
  max_tokens: 'the reply ran out of tokens. Raise "maxTokens"',
  refusal: 'the model refused to go on',
  stopped: 'the provider stopped the reply',
  empty: 'the model said nothing',
  threw: 'the agent threw',
  incomplete: `the agent stopped at a tool call, with no answer. If the call needs approval, return the AI SDK's response from "agent" and set approve: true or false. If it is meant to stop there, set allowStatus: ['incomplete']`,
}

/** A task's checks, besides its status and its scorers' thresholds. */
export interface Checks {
  threshold?: number
  /** Stored with the outcome, so that a task's snapshots say whether it passed. */
  passRate?: number
  assert?(trace: Trace, state: unknown): unknown
  /** `assert` cannot read the task's `expected`. */
  ignoresTask?: boolean
  /** The assertions that failed without throwing. */
  softFailures?(): { message: string }[]
  /** Whether a failed assertion is known to be about the trace. */
  isAbout?(trace: Trace, failure: { message: string }): boolean
  /** The message for a score below the threshold. */
  describeScore?(trace: Trace, wanted: string): string
}

/** The agent failed a check. A `TracegateError`, by contrast, means that the check could not run. */
export class EvalFailure extends Error {
  override readonly name = 'AssertionError'
}

/** An `assert` that failed without an Error of its own, as by returning false. */
class AssertFailure extends EvalFailure {}

export const isFromAssert = (failure: Error, thrown: Error | undefined): boolean =>
  failure instanceof AssertFailure || !(failure instanceof EvalFailure || failure === thrown)

interface Surroundings extends Lens {
  /** Handles the requests that `assert` makes. */
  gateway?: Gateway
  inTime<T>(what: string, work: () => Promise<T>): Promise<T>
}

/** Why a run does not pass, if it does not. */
export async function failureOf(
  { trace, state, thrown }: { trace: Trace; state: unknown; thrown?: Error },
  {
    allowStatus = [],
    scorers = [],
    checks,
    expected,
  }: RunOptions<unknown> & { checks?: Checks; expected?: unknown },
  { gateway, redactor, volatile, inTime }: Surroundings,
): Promise<Error | undefined> {
  if (trace.status !== 'completed' && !allowStatus.includes(trace.status))
    return thrown ?? endingFailure(trace, trace.status)
  if (!checks) return undefined

  const { assert, threshold = 0, describeScore } = checks
  try {
    const work = (): unknown => assert?.(revealed(trace, { redactor, volatile }), state)
    const asserting = gateway ? gateway.as({ name: 'assert' }, work) : work()
    // `expect(...).resolves` returns a thenable that is not a Promise.
    const returned =
      typeof (asserting as PromiseLike<unknown> | undefined)?.then === 'function'
        ? await inTime('"assert"', () => Promise.resolve(asserting).finally(() => gateway?.settle()))
        : asserting
    const refusal = refusalIn(returned)
    if (refusal) return refusal
  } catch (caught) {
    return caught instanceof Error && typeof caught.message === 'string'
      ? caught
      : new AssertFailure(thrownText(caught))
  }

  const { score, scores, reasons, wrongAnswer, weaknesses } = trace.analysis
  const wrong = (lead: string, reason = '', rubric?: string): EvalFailure => {
    const sides = [
      ...(rubric ? [`rubric    ${shown(redactor.text(rubric))}`] : []),
      ...(expected === undefined ? [] : [`expected  ${shown(redactor.value(toJson(expected)))}`]),
      `answer    ${shown(trace.output)}`,
    ]
    return new EvalFailure(sections(lead, indent(sides.join('\n')), indent(printable(String(reason)))))
  }
  const missed = scorers.find(({ name, threshold: lowest = 0 }) => (scores[name] ?? 0) < lowest)
  if (missed)
    return wrong(
      `Expected the scorer "${missed.name}" to give at least ${missed.threshold}, and it gave ${scores[missed.name]}.`,
      reasons?.[missed.name],
      hasRubric(missed) ? missed.rubric : undefined,
    )
  if (wrongAnswer)
    return wrong(
      `The judge finds that the answer is not the expected one: goalAdherence is ${scores.goalAdherence} of 100.`,
      weaknesses.join('\n'),
    )
  const wanted = `of at least ${threshold}`
  if (score < threshold)
    return new EvalFailure(describeScore?.(trace, wanted) ?? `Expected a score ${wanted}, got ${score}`)
  const unchecked = threshold > 0 && whyUnchecked(trace)
  return unchecked ? new TracegateError('config', `The threshold cannot be checked: ${unchecked}`) : undefined
}

const shown = (value: unknown): string => oneLine(JSON.stringify(value), 500)

/**
 * A failure if `assert` returned an Error, a falsy value other than undefined, or an object like `{ pass: false }`.
 * Other values pass, since an arrow function returns the result of its last call.
 */
function refusalIn(returned: unknown): Error | undefined {
  if (returned instanceof Error) return returned
  if (returned === false || returned === null) return new AssertFailure(`"assert" returned ${returned}.`)
  if (returned !== undefined && !returned)
    return new AssertFailure(
      `"assert" returned ${returned === '' ? "''" : returned}. If you did not mean to fail the task, put the function's body in braces.`,
    )
  if (!isObject(returned)) return undefined
  // Vitest's assertions throw when asked for a property that they lack.
  const own = (key: string): unknown => (Object.hasOwn(returned, key) ? returned[key] : undefined)
  const key = ['pass', 'passed', 'success'].find((name) => own(name) !== undefined && !own(name))
  if (!key) return undefined
  const why = own('message') ?? own('reason') ?? own('error') ?? ''
  const detail = printable(messageOf(typeof why === 'function' ? why() : why))
  return new AssertFailure(`"assert" returned { ${key}: ${own(key)} }. ${detail}`.trim())
}

function endingFailure({ steps, events }: Trace, status: keyof typeof ENDINGS): EvalFailure {
  const detail = eventsNamed(events, 'model.response').at(-1)?.data.stopDetail
  return new EvalFailure(
    `The run ended with status "${status}" after ${plural(steps.length, 'step')}: ${ENDINGS[status]}${detail ? ` (${detail})` : ''}.`,
  )
}
