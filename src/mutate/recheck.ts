import { randomUUID } from 'node:crypto'
import { analyzeRun } from '../analysis/analyze.ts'
import { hasRubric, isJudged, scorersOf } from '../analysis/options.ts'
import { isGiven } from '../analysis/scorers/factory.ts'
import type { FunctionScorer } from '../analysis/scorers/types.ts'
import type { AskJudge, Trace } from '../analysis/types.ts'
import { type RequestHandler, refusal } from '../gateway/transports/handler.ts'
import { withHandler } from '../gateway/transports/index.ts'
import { DEFAULT_TIMEOUT, type TaskOptions } from '../run/task.ts'
import { failureOf } from '../run/verdict.ts'
import { eventsNamed } from '../trace/events.ts'
import type { Redactor } from '../trace/redact.ts'
import type { Run } from '../trace/view.ts'
import { Cancellation, within } from '../util/deadline.ts'
import { messageOf, TracegateError } from '../util/errors.ts'

const NOT_SENT = new TracegateError('config', 'tracegate mutate sends no request.')

/** A task that passed, with everything needed to check it again. */
export interface PassedTask {
  trace: Trace
  state: unknown
  options: TaskOptions
  redactor: Redactor
}

export interface Recheck {
  /** Undefined if a scorer or a custom pattern threw. */
  trace?: Trace
  failure?: Error
  /** True if the outcome depends on a judge's verdict or a response that was never recorded. */
  needsJudge: boolean
  /** The requests that each scorer tried to make. */
  requests: Map<string, string>
}

/**
 * Runs the task's analysis and checks on `run`, with no requests. The judge, and scorers that make requests, reuse
 * their results from the real run. `real` is this function's result for the real run.
 */
export async function recheck(task: PassedTask, run: Run, state: unknown, real?: Recheck): Promise<Recheck> {
  const { options, redactor } = task
  const { checks, timeout = DEFAULT_TIMEOUT } = options
  const requests = new Map<string, string>()
  const scorers = scorersOf(options).map((scorer) =>
    isJudged(scorer) ? scorer : offline(scorer, task, requests),
  )
  const expected = redactor.value(options.expected)
  const inTime = <T>(what: string, work: () => Promise<T>): Promise<T> => {
    const error = (): Error => new TracegateError('timeout', `${what} timed out after ${timeout} ms.`)
    return within({ ms: timeout, error, parent: new Cancellation() }, work)
  }

  let analysis: Trace['analysis']
  try {
    const ask = options.judge ? storedJudge(task.trace) : undefined
    analysis = await inTime('The analysis', () => analyzeRun(run, { ...options, scorers, expected }, ask))
  } catch (error) {
    return { failure: new Error(messageOf(error)), needsJudge: false, requests }
  }

  let isAsserting = false
  let assertReadsAnalysis = false
  let assertAsks = false
  const trace: Trace = {
    ...run,
    get analysis() {
      assertReadsAnalysis ||= isAsserting
      return analysis
    },
  }
  const assert = async (): Promise<unknown> => {
    isAsserting = true
    const { tried, result } = await refusingRequests(() => checks?.assert?.(trace, state))
    isAsserting = false
    assertAsks = tried !== undefined
    return assertAsks ? undefined : result
  }
  const failure = await failureOf(
    { trace, state },
    { ...options, checks: { ...checks, assert } },
    { redactor, inTime },
  )

  // A scorer's stored result is valid only if it makes the same requests as for the real run.
  const unknown = scorers.filter(
    (scorer) =>
      isJudged(scorer) ||
      (requests.has(scorer.name) && requests.get(scorer.name) !== real?.requests.get(scorer.name)),
  )
  const judgeCounts =
    Boolean(options.judge) && (options.decidedBy !== 'rules' || Boolean(options.patterns?.some(hasRubric)))
  const needsJudge =
    assertAsks ||
    unknown.some(({ threshold }) => threshold || assertReadsAnalysis) ||
    (judgeCounts && (assertReadsAnalysis || Boolean(checks?.threshold) || isGiven(options.expected)))
  return { trace, failure, needsJudge, requests }
}

function offline(
  scorer: FunctionScorer,
  { trace }: PassedTask,
  requests: Map<string, string>,
): FunctionScorer {
  const stored = trace.analysis.scores[scorer.name]
  return {
    ...scorer,
    explain: undefined,
    async score(context) {
      const { tried, result } = await refusingRequests(() => scorer.score(context))
      if (tried === undefined) return result
      requests.set(scorer.name, tried)
      return stored ?? { score: null }
    },
  }
}

function storedJudge({ events }: Trace): AskJudge {
  const verdicts = eventsNamed(events, 'judge').map(({ data }) => data)
  return async (_run, questions) =>
    questions.map(
      ({ kind, name }) =>
        verdicts.find(({ question }) => question.kind === kind && question.name === name)?.verdict,
    )
}

/** Runs the user's code with every request refused. If `tried` lists any request, `result` is meaningless. */
async function refusingRequests<T>(
  work: () => T | Promise<T>,
): Promise<{ tried?: string; result: Promise<T> }> {
  const tried: string[] = []
  const refuse = (): Error => {
    // There is no body to compare, so a random id makes this request differ from every other.
    tried.push(randomUUID())
    return NOT_SENT
  }
  const handler: RequestHandler = {
    wants: (method) => method !== 'CONNECT',
    async handle(reading) {
      const { method, url, body } = await reading
      tried.push(`${method} ${url} ${body}`)
      return refusal(NOT_SENT)
    },
    letOut: refuse,
    letOutUnanswerable: refuse,
  }
  const result = withHandler(handler, async () => work())
  await Promise.allSettled([result])
  return { tried: tried.length ? tried.join('\n') : undefined, result }
}
