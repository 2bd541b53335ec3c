import { AsyncLocalStorage } from 'node:async_hooks'
import type { ExpectStatic, RunnerTask, TestContext } from 'vitest'
import * as vitest from 'vitest'
import { restartCount } from '../internals.ts'

// Vitest treats the last test to start as the current one, which is wrong when tests overlap. This module uses the
// async context instead.

/** A running test, or one trial of it. */
export interface Scope {
  context: TestContext
  expect(): ExpectStatic
}

interface Entry {
  scope: Scope | undefined
  outer: Entry | undefined
}

const entries = new AsyncLocalStorage<Entry>()

/** Code can outlive its scope, as a server that a test started does. It then belongs to the scope around it. */
function scopeOf(entry: Entry | undefined): Scope | undefined {
  return entry && (entry.scope ?? scopeOf(entry.outer))
}

export const currentScope = (): Scope | undefined => scopeOf(entries.getStore())

export async function inScope<T>(scope: Scope, work: () => T): Promise<Awaited<T>> {
  const entry: Entry = { scope, outer: entries.getStore() }
  try {
    return await entries.run(entry, work)
  } finally {
    entry.scope = undefined
  }
}

export function inTest(context: TestContext, runTest: () => Promise<void>): Promise<void> {
  const { task } = context
  if (!mayOverlap(task)) return inScope({ context, expect: () => vitest.expect }, runTest)
  // Vitest 4 keeps a test's own count of assertions from one attempt to the next.
  if (task.retry || task.repeats) restartCount(context.expect)
  return inScope({ context, expect: () => context.expect }, runTest)
}

export function mayOverlap({ concurrent, suite }: RunnerTask): boolean {
  return Boolean(concurrent || (suite && mayOverlap(suite)))
}

/** The members of `expect` that concern one test. */
const PER_TEST = ['soft', 'poll', 'assertions', 'hasAssertions', 'getState'] as const

function expectIn(entry: () => Entry | undefined): ExpectStatic {
  const own = (): ExpectStatic => scopeOf(entry())?.expect() ?? vitest.expect
  return new Proxy(vitest.expect, {
    apply: (_, self, args) => Reflect.apply(own(), self, args),
    get(shared, key) {
      const name = PER_TEST.find((known) => known === key)
      return name ? (...args: unknown[]) => Reflect.apply(own()[name], own(), args) : Reflect.get(shared, key)
    },
  })
}

export const expect: ExpectStatic = expectIn(() => entries.getStore())

/** An `expect` that stays with the current scope, even in a callback that other code calls. */
export function boundExpect(): ExpectStatic {
  const entry = entries.getStore()
  return expectIn(() => entry)
}

export const onTestFinished: typeof vitest.onTestFinished = (...args) =>
  (currentScope()?.context.onTestFinished ?? vitest.onTestFinished)(...args)

export const onTestFailed: typeof vitest.onTestFailed = (...args) =>
  (currentScope()?.context.onTestFailed ?? vitest.onTestFailed)(...args)

/** With Vitest's `globals` option, these are used without an import. */
export function replaceGlobals(): void {
  if (Reflect.get(globalThis, 'expect') === vitest.expect)
    Object.assign(globalThis, { expect, onTestFinished, onTestFailed })
}
