import { type RunnerTask, TestRunner, vi } from 'vitest'
import { TracegateError } from '../../util/errors.ts'
import { aroundBodies, interceptResets, type Reset } from '../internals.ts'
import { currentScope, mayOverlap } from './current-test.ts'
import { TrialScope } from './trial-scope.ts'

// `clearMocks`, `unstubEnvs` and the like, and hooks that do the same, reset the whole worker.
// So tests that overlap share one reset before the first starts, and one after the last ends.

const running = new Map<RunnerTask, 'before' | 'body' | 'after'>()
const done = new Set<Reset>()
const postponed = new Set<() => void>()
let hasBodyStarted = false
let isInstalled = false

export function guardResets(): void {
  if (isInstalled) return
  isInstalled = true
  interceptResets(vi, request)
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

function request(name: Reset, reset: () => void): void {
  const test = currentScope()?.context.task
  const phase = test && running.get(test)
  const isAlone =
    TrialScope.running <= 1 && [...running.keys()].every((other) => other === test || !mayOverlap(other))
  if (isAlone || (phase === 'before' && !hasBodyStarted && !done.has(name))) {
    done.add(name)
    reset()
  } else if (phase === 'body' && (name === 'clearAllMocks' || name === 'resetAllMocks')) {
    // To skip it would leave calls on the caller's own spies.
    throw new TracegateError(
      'config',
      `vi.${name}() would also clear the spies of the tests that run beside this one. Call mockClear() on this test's own spies, or set "concurrent: false".`,
    )
  } else if (phase !== 'before') postponed.add(reset)
}
