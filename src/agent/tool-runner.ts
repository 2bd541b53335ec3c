import type { OnReplay, ToolAnswer, ToolGate, ToolOutcome } from '../gateway/tool-gate.ts'
import type { Attachment } from '../providers/api.ts'
import type { CallFailure, DataOf } from '../trace/events.ts'
import { looksLikeError } from '../trace/looks-like-error.ts'
import { declaredEffect } from '../trace/tool-effect.ts'
import { stopwatch, within } from '../util/deadline.ts'
import { digest } from '../util/digest.ts'
import { isTracegateError, messageOf, TracegateError } from '../util/errors.ts'
import { canonicalJson, toJson } from '../util/json.ts'
import type { AgentRun } from './agent.ts'
import { type Volatile, volatileFor } from './clock.ts'
import { type Fault, faultInjector } from './faults.ts'
import type { ToolResult } from './observation.ts'
import { noteTaker } from './result-notes.ts'
import type { Tool, Unchecked } from './tool.ts'
import { checkInput, refuseLongIntegers } from './tool-schema.ts'
import type { Toolbox } from './toolbox.ts'

const DEFAULT_TIMEOUT = 60_000

/** Asked before each call. Return `false` or a reason to refuse it, and `true` or nothing to allow it. */
export type Guard<State = Unchecked> = (call: {
  name: string
  /** Already checked against the tool's schema. */
  input: Unchecked
  state: State
  // biome-ignore lint/suspicious/noConfusingVoidType: a guard that only ever refuses has no other return
}) => boolean | string | void | Promise<boolean | string | void>

export interface RunnerOptions extends AgentRun {
  toolbox: Toolbox
  guard?: Guard
  faults?: readonly Fault[]
}

type Call = DataOf<'tool.call'>
type Outcome = ToolOutcome & { attachments?: Attachment[] }
type Served = Outcome & Pick<ToolAnswer, 'cache'>

/** Validates and runs the tool calls of one run. A call's error becomes its result. */
export class ToolRunner {
  readonly #options: RunnerOptions
  readonly #nextFault: ReturnType<typeof faultInjector>
  readonly #cache = new Map<string, { outcome: Promise<Outcome>; age: () => number }>()
  #calls = 0

  constructor(options: RunnerOptions) {
    this.#options = options
    this.#nextFault = faultInjector(options.faults)
  }

  /** Runs the calls of one reply concurrently. */
  async runAll(calls: Call[]): Promise<ToolResult[]> {
    const { gateway, state } = this.#options
    const attached = new Map<Call, Attachment[] | undefined>()
    const results = await gateway.tools.serveAll(calls, state, async (call, gate) => {
      let elapsed = stopwatch()
      const { cache, attachments, ...outcome } = await this.#serve(call.name, gate, () => {
        elapsed = stopwatch()
      })
      attached.set(call, attachments)
      const files = attachments?.length ? digest(attachments.map(({ data }) => data).join()) : undefined
      return { cache, result: { id: call.id, files, ...outcome, ms: elapsed() } }
    })
    return results.map((result, index) => ({ ...result, attachments: attached.get(calls[index] as Call) }))
  }

  async #serve(name: string, gate: ToolGate, onStart: () => void): Promise<Served> {
    const { toolbox, gateway } = this.#options
    const { input } = gate
    // Both are taken before the first await, so that they follow the order of the calls.
    const volatile = volatileFor(gateway, `call ${++this.#calls}`)
    const fault = this.#nextFault(name)

    const { tool, definition } = toolbox.get(name) ?? {}
    if (!tool) {
      const known = [...toolbox.keys()].join(', ')
      return failed('unknown_tool', `there is no tool named "${name}". The tools are: ${known || '(none)'}.`)
    }
    refuseLongIntegers(name, definition?.schema ?? {}, input)
    const checked = await checkInput(tool.input, definition?.schema ?? {}, input)
    const unchecked = gate.resultIfUnknown(!('problems' in checked))
    if (unchecked) return unchecked
    if ('problems' in checked)
      return failed('invalid_input', `invalid input for ${name}. ${checked.problems.join('; ')}`)
    const refusal = await this.#refusal(name, checked.value, gate)
    if (refusal || fault) return refusal ?? (fault as ToolOutcome)

    const served = await gate.resultIfNotRun(onReplayOf(tool))
    if (served) return served
    onStart()
    if (!tool.cache) return this.#run(tool, checked.value, volatile, gate)

    const key = `${name} ${canonicalJson(input)}`
    const entry = this.#cache.get(key)
    if (entry && (gate.isCached ?? entry.age() < tool.cache.ttl)) {
      const outcome = await entry.outcome
      if (!(outcome.isError ?? looksLikeError(outcome.output, tool))) return { ...outcome, cache: 'hit' }
    }
    const outcome = this.#run(tool, checked.value, volatile, gate)
    this.#cache.set(key, { outcome, age: stopwatch() })
    return { ...(await outcome), cache: 'miss' }
  }

  async #refusal(name: string, input: unknown, gate: ToolGate): Promise<ToolOutcome | undefined> {
    const { guard, state, gateway } = this.#options
    if (!guard) return undefined
    let verdict: unknown
    try {
      verdict = await gateway.as(gate.guard, () => guard({ name, input, state }))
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

  async #run(tool: Tool, input: unknown, volatile: Volatile, gate: ToolGate): Promise<Outcome> {
    const { state, gateway, cancellation: parent } = this.#options
    const ms = tool.timeout ?? DEFAULT_TIMEOUT
    const error = (): Error => new TracegateError('timeout', `${tool.name} timed out after ${ms} ms.`)
    const { taker, notesOn } = noteTaker()
    let value: unknown
    try {
      value = await within({ ms, error, parent }, (own) =>
        gateway.as(gate.caller, () =>
          tool.run(input, {
            ...volatile,
            ...taker,
            state,
            get signal() {
              return own.signal
            },
          }),
        ),
      )
    } catch (thrown) {
      parent.throwIfCancelled()
      if (isTracegateError(thrown, 'stale')) throw thrown
      const reason = messageOf(thrown).toWellFormed()
      return isTracegateError(thrown, 'timeout')
        ? failed('timeout', reason)
        : { ...failed('threw', reason), reason }
    }
    const isError = tool.isError && Boolean(tool.isError(value))
    const { mainPart, attachments, ...notes } = notesOn(value)
    if (mainPart !== undefined && gate.holdsPart(mainPart)) return { output: mainPart, isError }
    return { output: toJson(value), isError: isError ?? notes.isError, attachments }
  }
}

function onReplayOf(tool: Tool): OnReplay {
  if (tool.onReplay) return tool.onReplay
  if (tool.sideEffects !== undefined) return tool.sideEffects ? 'recorded' : 'run'
  return declaredEffect(tool) === 'write' ? 'recorded if whole' : 'run'
}

function failed(failure: CallFailure, message: string): ToolOutcome {
  return { output: `Error: ${message}`, isError: true, failure }
}
