import type { Trace } from '../analysis/types.ts'
import { addTo } from '../util/group-by.ts'
import { oncePerText } from '../util/once.ts'
import { expectTrace, literal } from './code.ts'

/** A run as `assert` gets it. */
export interface Asserted {
  trace: Trace
  task: { name: string }
}

/** Picks assertions to paste into one eval's `assert`. It runs each one before suggesting it. */
export class Suggestions {
  readonly #expect: unknown
  readonly #passed: Asserted[] = []
  readonly #byTask = new Map<string, Asserted[]>()
  // Text from a trace reaches the code only through `literal`.
  readonly #compiled = oncePerText((code) => new Function('expect', 'trace', 'task', code), Infinity)
  readonly #holdsForAll = oncePerText(
    (code) => this.#passed.every((run) => this.#passes(code, run)),
    Infinity,
  )

  constructor(expect: unknown) {
    this.#expect = expect
  }

  /** Adds a run that every suggestion must pass. Call it for every trial of every task and variant. */
  add(run: Asserted): void {
    this.#passed.push(run)
    addTo(this.#byTask, run.task.name, run)
  }

  /** An assertion that fails `survivor` and passes every added run. It is limited to one task only if needed. */
  suggest(survivor: Asserted, proposed: string[]): string | undefined {
    const patterns = survivor.trace.analysis.findings.map(({ pattern }) =>
      expectTrace('not.toHavePattern', pattern),
    )
    const catches = (code: string): boolean => !this.#passes(code, survivor)
    const candidates = [...proposed, ...patterns]
    const general = candidates.find((code) => this.#holdsForAll(code) && catches(code))
    if (general) return general
    const { name } = survivor.task
    const runs = this.#byTask.get(name) ?? []
    const own = candidates.find((code) => runs.every((run) => this.#passes(code, run)) && catches(code))
    return own && `if (task.name === ${literal(name)}) ${own}`
  }

  #passes(code: string, { trace, task }: Asserted): boolean {
    const assertion = this.#compiled(code)
    try {
      assertion(this.#expect, trace, task)
      return true
    } catch {
      return false
    }
  }
}
