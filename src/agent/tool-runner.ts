import type { Playback } from '../gateway/playback.ts'
import type { CallFailure, DataOf } from '../trace/events.ts'
import { looksLikeError } from '../trace/looks-like-error.ts'
import { hasPlaceholder } from '../trace/redact.ts'
import { type Cancellation, stopwatch, within } from '../util/deadline.ts'
import { isTracegateError, messageOf, TracegateError } from '../util/errors.ts'
import { canonicalJson, type Json, toJson } from '../util/json.ts'
import { type Fault, faultInjector, type Outcome } from './faults.ts'
import type { Tool, Unchecked } from './tool.ts'
import { checkInput } from './tool-schema.ts'
import type { Toolbox } from './toolbox.ts'
import { type Volatile, volatileFor } from './volatile.ts'

const DEFAULT_TIMEOUT = 60_000

/** Asked before each call. Return `false` or a reason to refuse it, and `true` or nothing to allow it. */
export type Guard<State = Unchecked> = (call: {
  name: string
  /** Already checked against the tool's schema. */
  input: Unchecked
  state: State
  // biome-ignore lint/suspicious/noConfusingVoidType: a guard that only ever refuses has no other return
}) => boolean | string | void | Promise<boolean | string | void>

export interface RunnerOptions {
  toolbox: Toolbox
  state: unknown
  guard?: Guard
  faults?: readonly Fault[]
  log: Parameters<typeof volatileFor>[0]
  cancellation: Cancellation
  /** Puts back the secrets of the prompt and the task. */
  restore: (input: Json) => Json
}

export interface Answer {
  result: DataOf<'tool.result'>
  cache?: 'hit' | 'miss'
}

type Call = DataOf<'tool.call'>
type Recorded = ReturnType<Playback['results']>[number]
type Served = Outcome & Pick<Answer, 'cache'>

/** Checks and runs the calls of one run. Whatever goes wrong with a call becomes its result. */
export class ToolRunner {
  readonly #options: RunnerOptions
  readonly #nextFault: ReturnType<typeof faultInjector>
  readonly #cache = new Map<string, { outcome: Promise<Outcome>; age: () => number }>()
  #calls = 0

  constructor(options: RunnerOptions) {
    this.#options = options
    this.#nextFault = faultInjector(options.faults)
  }

  /** Runs the calls of one reply concurrently. `recorded` holds their results, on replay. */
  runAll(calls: Call[], recorded: Recorded[] = []): Promise<Answer[]> {
    return Promise.all(
      calls.map(async (call, index) => {
        const elapsed = stopwatch()
        const { cache, ...outcome } = await this.#serve(call, recorded[index])
        return { cache, result: { id: call.id, ...outcome, ms: elapsed() } }
      }),
    )
  }

  async #serve({ name, input: stored }: Call, recorded: Recorded | undefined): Promise<Served> {
    const { toolbox, log } = this.#options
    // Both are taken before the first await, so that they follow the order of the calls.
    const volatile = volatileFor(log, `call ${++this.#calls}`)
    const fault = this.#nextFault(name)

    const { tool, definition } = toolbox.get(name) ?? {}
    if (!tool) {
      const known = [...toolbox.keys()].join(', ')
      return failed('unknown_tool', `there is no tool named "${name}". The tools are: ${known || '(none)'}.`)
    }
    // A call with redacted input is never run on replay, but it still meets the guard if its secrets are known.
    const wasRedacted = recorded !== undefined && hasPlaceholder(JSON.stringify(stored))
    const input = wasRedacted ? this.#options.restore(stored) : stored

    const checked = await checkInput(tool.input, definition?.schema ?? {}, input)
    if (wasRedacted && ('problems' in checked || hasPlaceholder(JSON.stringify(input))))
      return recorded.result
    if ('problems' in checked)
      return failed('invalid_input', `invalid input for ${name}. ${checked.problems.join('; ')}`)
    const refusal = await this.#refusal(name, checked.value)
    if (refusal || fault) return refusal ?? (fault as Outcome)

    if (
      recorded &&
      (wasRedacted || (tool.onReplay ?? (tool.sideEffects ? 'recorded' : 'run')) === 'recorded')
    ) {
      const { failure } = recorded.result
      const didRun = !failure || failure === 'threw' || failure === 'timeout'
      return didRun ? recorded.result : { output: '(the call is now allowed)' }
    }
    if (!tool.cache) return this.#run(tool, checked.value, volatile)

    const key = `${name} ${canonicalJson(input)}`
    const entry = this.#cache.get(key)
    // Replay is faster than the recording was, so the recording says which entries had expired.
    if (entry && (recorded ? recorded.cached : entry.age() < tool.cache.ttl)) {
      const outcome = await entry.outcome
      if (!(outcome.isError ?? looksLikeError(outcome.output, tool))) return { ...outcome, cache: 'hit' }
    }
    const outcome = this.#run(tool, checked.value, volatile)
    this.#cache.set(key, { outcome, age: stopwatch() })
    return { ...(await outcome), cache: 'miss' }
  }

  async #refusal(name: string, input: unknown): Promise<Outcome | undefined> {
    const { guard, state } = this.#options
    if (!guard) return undefined
    let verdict: unknown
    try {
      verdict = await guard({ name, input, state })
    } catch (error) {
      verdict = messageOf(error)
    }
    if (verdict === true || verdict === undefined) return undefined
    const reason = typeof verdict === 'string' ? verdict : undefined
    return {
      ...failed('refused', `the call to ${name} was refused. ${reason ?? 'It is not allowed.'}`),
      reason,
    }
  }

  async #run(tool: Tool, input: unknown, volatile: Volatile): Promise<Outcome> {
    const { state, cancellation: parent } = this.#options
    const ms = tool.timeout ?? DEFAULT_TIMEOUT
    const error = (): Error => new TracegateError('timeout', `${tool.name} timed out after ${ms} ms.`)
    let value: unknown
    try {
      value = await within({ ms, error, parent }, (own) =>
        tool.run(input, {
          ...volatile,
          state,
          get signal() {
            return own.signal
          },
        }),
      )
    } catch (thrown) {
      parent.throwIfCancelled()
      if (isTracegateError(thrown, 'stale')) throw thrown
      const reason = messageOf(thrown).toWellFormed()
      return isTracegateError(thrown, 'timeout')
        ? failed('timeout', reason)
        : { ...failed('threw', reason), reason }
    }
    return { output: toJson(value), isError: tool.isError && Boolean(tool.isError(value)) }
  }
}

function failed(failure: CallFailure, message: string): Outcome {
  return { output: `Error: ${message}`, isError: true, failure }
}
