import { type RunnerTask, TestRunner, vi } from 'vitest'
import { TracegateError } from '../../util/errors.ts'
import { aroundBodies, interceptResets, interceptSpies } from '../internals.ts'
import { currentScope, mayOverlap, type Scope } from './current-test.ts'
import { TrialScope } from './trial-scope.ts'

// `clearMocks`, `unstubEnvs` and similar options or hooks affect the whole worker, as does resetting a shared spy.
// Overlapping tests therefore share one reset before the first starts, and one after the last ends.

const running = new Map<RunnerTask, 'before' | 'body' | 'after'>()
const done = new Set<() => void>()
/** The scope that made each spy. Null for one that several share, or that the file made. */
const owners = new WeakMap<object, Scope | null>()
const postponed = new Set<() => void>()
let hasBodyStarted = false
let isInstalled = false

export function guardResets(): void {
  if (isInstalled) return
  isInstalled = true
  interceptResets(vi, (name, reset) =>
    request(
      name,
      reset,
      `vi.${name}() would also clear the spies of concurrent tests. Call mockClear() on this test's own spies`,
    ),
  )
  interceptSpies(vi, {
    onSpy: (spy) =>
      void owners.set(
        spy,
        owners.has(spy) && owners.get(spy) !== currentScope() ? null : (currentScope() ?? null),
      ),
    onReset(spy, name, reset) {
      if (owners.get(spy)) reset()
      else
        request(
          name,
          reset,
          `${name}() would clear a spy that concurrent tests share. Make a vi.fn() for each task in "setup"`,
        )
    },
  })
  aroundBodies(TestRunner, async (test, body) => {
    hasBodyStarted = true
    running.set(test, 'body')
    try {
      await body()
    } finally {
      // A body that was cancelled may end after its test.
      if (running.has(test)) running.set(test, 'after')
    }
  })
}

export async function whileRunning(test: RunnerTask, runTest: () => Promise<void>): Promise<void> {
  running.set(test, 'before')
  try {
    await runTest()
  } finally {
    running.delete(test)
    if (!running.size) {
      for (const reset of postponed) reset()
      postponed.clear()
      done.clear()
      hasBodyStarted = false
    }
  }
}

function request(name: string, reset: () => void, refusal: string): void {
  const test = currentScope()?.context.task
  const phase = test && running.get(test)
  const isAlone =
    TrialScope.running <= 1 && [...running.keys()].every((other) => other === test || !mayOverlap(other))
  if (isAlone || (phase === 'before' && !hasBodyStarted && !done.has(reset))) {
    done.add(reset)
    reset()
  } else if (phase === 'body' && /clear|reset/i.test(name)) {
    // Skipping the reset silently would leave old calls on the test's own spies.
    throw new TracegateError('config', `${refusal}, or set "concurrent: false".`)
  } else if (phase !== 'before') postponed.add(reset)
}
