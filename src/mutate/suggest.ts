import type { Trace } from '../analysis/types.ts'
import { expectTrace, literal } from './code.ts'

/** A run as `assert` gets it. */
export interface Asserted {
  trace: Trace
  task: { name: string }
}

type Assertion = (expect: unknown, trace: Trace, task: Asserted['task']) => unknown

/** Picks assertions to paste into one eval's `assert`. The code that is shown is the code that was tried. */
export class Suggestions {
  readonly #expect: unknown
  readonly #passed: Asserted[] = []
  readonly #byTask = new Map<string, Asserted[]>()
  readonly #compiled = new Map<string, Assertion>()
  readonly #holdsForAll = new Map<string, boolean>()

  constructor(expect: unknown) {
    this.#expect = expect
  }

  /** A run that passes, and must go on passing. Add every trial of every task and variant. */
  add(run: Asserted): void {
    this.#passed.push(run)
    if (!this.#byTask.get(run.task.name)?.push(run)) this.#byTask.set(run.task.name, [run])
  }

  /** A line that fails `survivor` and no run that was added: one for all tasks if it can be, or else for its own. */
  suggest(survivor: Asserted, proposed: string[]): string | undefined {
    const patterns = survivor.trace.analysis.findings.map(({ pattern }) =>
      expectTrace('not.toHavePattern', pattern),
    )
    const catches = (code: string): boolean => !this.#passes(code, survivor)
    const holdsFor = (code: string, runs: Asserted[] = []): boolean =>
      runs.every((run) => this.#passes(code, run))
    const holdsForAll = (code: string): boolean => {
      if (!this.#holdsForAll.has(code)) this.#holdsForAll.set(code, holdsFor(code, this.#passed))
      return this.#holdsForAll.get(code) === true
    }
    const candidates = [...proposed, ...patterns]
    const general = candidates.find((code) => holdsForAll(code) && catches(code))
    if (general) return general
    const { name } = survivor.task
    const own = candidates.find((code) => holdsFor(code, this.#byTask.get(name)) && catches(code))
    return own && `if (task.name === ${literal(name)}) ${own}`
  }

  #passes(code: string, { trace, task }: Asserted): boolean {
    // Text from a trace reaches the code only through `literal`.
    const assertion = this.#compiled.get(code) ?? (new Function('expect', 'trace', 'task', code) as Assertion)
    this.#compiled.set(code, assertion)
    try {
      assertion(this.#expect, trace, task)
      return true
    } catch {
      return false
    }
  }
}
