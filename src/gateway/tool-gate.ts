import type { DataOf } from '../trace/events.ts'
import { hasPlaceholder } from '../trace/redact.ts'
import type { Json } from '../util/json.ts'
import type { Caller } from './caller.ts'
import type { SnapshotLog } from './snapshot-log.ts'
import { applyChanges, changesBetween, dataOf } from './state-changes.ts'

/** A call's result, before it has an id and a duration. */
export type ToolOutcome = Omit<DataOf<'tool.result'>, 'id' | 'ms'>

/** `recorded if whole` acts as `recorded`, unless the snapshot lacks the tool's changes to `state`. */
export type OnReplay = 'run' | 'recorded' | 'recorded if whole'

/** Tells the built-in loop how to serve one tool call: by running it, or from the recording. */
export interface ToolGate {
  /** The call's input, with the secrets of the prompt and the task put back. */
  input: Json
  /** The callers under which the tool's requests, and its guard's, are recorded. */
  caller: Caller
  guard: Caller
  /** Whether the recorded result came from the cache. Replay is faster, so it cannot go by the age of a cache entry. */
  isCached?: boolean
  /** The recorded result, if the input was redacted and cannot be restored to a valid input. */
  resultIfUnknown(isValid: boolean): ToolOutcome | undefined
  /** The result to use in place of running the tool. Undefined if the tool is to run. */
  resultIfNotRun(onReplay: OnReplay): Promise<ToolOutcome | undefined>
  /** True if a version 1 snapshot stored this MCP result as `output`. */
  holdsPart(output: Json): boolean
}

export interface ToolAnswer {
  result: DataOf<'tool.result'>
  cache?: 'hit' | 'miss'
}

export type ServeCall = (call: DataOf<'tool.call'>, gate: ToolGate) => Promise<ToolAnswer>

/** Decides which calls of the built-in loop run on replay, and serves the others from the recording. */
export class ToolGates {
  /** The tools called in this run that replay skips, using their recorded results. */
  readonly notRun = new Set<string>()
  readonly #log: SnapshotLog
  #restore: ((input: Json) => Json) | undefined
  #count = 0

  constructor(log: SnapshotLog) {
    this.#log = log
  }

  /**
   * Remembers the secrets to restore in tool inputs. Call it before the first reply: later secrets may be seen in a
   * different order on replay, and so get different numbers.
   */
  rememberSecrets(): void {
    this.#restore ??= this.#log.redactor.restorer()
  }

  /** Serves the calls of one reply concurrently, and notes their results in order. */
  async serveAll(
    calls: DataOf<'tool.call'>[],
    state: unknown,
    serve: ServeCall,
  ): Promise<DataOf<'tool.result'>[]> {
    const log = this.#log
    const recorded = log.playback?.results()
    let stateBefore: Json | undefined
    let isAnyNotRun = false
    const stepAside: (() => void)[] = []
    const othersDone = recorded
      ? undefined
      : Promise.all(calls.map(() => new Promise<void>((resolve) => stepAside.push(resolve))))

    const gateOf = ({ name, input: given }: DataOf<'tool.call'>, index: number): ToolGate => {
      const caller: Caller = { name: `tool call ${++this.#count}`, role: 'tool' }
      const guard: Caller = { name: `the guard of ${caller.name}` }
      const { result, cached } = recorded?.results[index] ?? {}
      const known = result ? log.redactor.withFound(given) : given
      const isRedacted = hasPlaceholder(JSON.stringify(result ? known : log.redactor.value(given, true)))
      const input = result && isRedacted ? (this.#restore?.(known) ?? known) : known
      const serveRecorded = (outcome: ToolOutcome): ToolOutcome => {
        isAnyNotRun = true
        this.notRun.add(name)
        log.playback?.exchanges.skip(caller.name)
        return log.playback?.restore(outcome) ?? outcome
      }
      return {
        input,
        caller,
        guard,
        isCached: cached,
        holdsPart: (output) => Boolean(result && log.playback?.holdsPart(result, output)),
        resultIfUnknown(isValid) {
          if (!result || !isRedacted || (isValid && !hasPlaceholder(JSON.stringify(input)))) return undefined
          log.playback?.exchanges.skip(guard.name)
          return serveRecorded(result)
        },
        resultIfNotRun: async (onReplay) => {
          const isWhole = !recorded || recorded.changes !== undefined || typeof state !== 'object'
          caller.isNotReplayed = onReplay === 'recorded' || (onReplay === 'recorded if whole' && isWhole)
          const isServed = isRedacted || caller.isNotReplayed
          if (!result) {
            if (isServed) this.notRun.add(name)
            if (!isServed || typeof state !== 'object') return undefined
            // Run this call after the reply's other calls, so that only its own state changes are recorded.
            stepAside[index]?.()
            await othersDone
            stateBefore ??= dataOf(state)
            return undefined
          }
          // A tool that timed out waiting for a request is not run again, as a replay would answer it at once.
          const wasWaiting = result.failure === 'timeout' && log.playback?.exchanges.has(caller.name)
          if (!isServed && !wasWaiting) return undefined
          const didRun = !result.failure || result.failure === 'threw' || result.failure === 'timeout'
          return didRun ? serveRecorded(result) : { output: '(the call is now allowed)' }
        },
      }
    }

    const answers = await Promise.all(
      calls.map((call, index) => serve(call, gateOf(call, index)).finally(stepAside[index])),
    )
    if (recorded && isAnyNotRun) applyChanges(state, log.playback?.restore(recorded.changes) ?? [])
    const changes = stateBefore === undefined ? undefined : changesBetween(stateBefore, dataOf(state))
    for (const [index, { result, cache }] of answers.entries()) {
      if (cache) log.note({ name: `cache.${cache}`, data: { id: result.id, name: calls[index]?.name ?? '' } })
      log.note({ name: 'tool.result', data: result })
    }
    if (changes) log.note({ name: 'state', data: { changes: log.redactor.value(changes, true) } })
    return answers.map(({ result }) => result)
  }
}
