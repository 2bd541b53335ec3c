import { existsSync, realpathSync } from 'node:fs'
import { resolve } from 'node:path'
import type { TestCase } from 'vitest/node'
import { findCause, type PromptEdit } from '../../../confirm/cause.ts'
import { type Checkout, checkOut } from '../../../confirm/checkout.ts'
import { compareSides, type Tally } from '../../../confirm/compare-sides.ts'
import type { ConfirmedTask } from '../../../confirm/types.ts'
import type { Ledger, Spend } from '../../../gateway/limits.ts'
import { formatPlan, whyUnclear } from '../../../report/terminal/confirmation.ts'
import { formatSpend } from '../../../report/units.ts'
import { isTracegateError, messageOf, TracegateError } from '../../../util/errors.ts'
import { displayPath, readIfExists } from '../../../util/files.ts'
import { plural } from '../../../util/text.ts'
import { Coordinator } from '../coordinator.ts'
import { evalProjectsOf } from '../eval-projects.ts'
import { shareProvided } from '../second-vitest.ts'
import { type BrokenTest, brokenSince, isFailing, markFlaky } from './broken-tests.ts'
import { Side } from './side.ts'

export interface ConfirmRequest {
  ref: string
  config?: string
  maxCalls?: number
  /** Told the plan, and the progress. */
  say(text: string): void
}

export interface ConfirmResult {
  tasks: ConfirmedTask[]
  spent: Spend
  /** What kept a task from being compared at all, such as a stale snapshot or an outage. */
  errors: string[]
}

/** Runs each test that broke since `ref`, as the project was and as it is, until it is clear why. */
export async function confirmEvals(request: ConfirmRequest): Promise<ConfirmResult> {
  const { ref, config, maxCalls } = request
  // As Vitest's own command sets them, for configs that read them.
  Object.assign(process.env, { TEST: 'true', VITEST: 'true', NODE_ENV: process.env.NODE_ENV ?? 'test' })
  const folder = realpathSync(process.cwd())
  const checkout = checkOut(ref)
  // Vitest ends the process itself on Ctrl-C.
  process.once('exit', checkout.remove)
  const open: { close(): unknown }[] = []
  try {
    const after = await Side.open(folder, { config })
    open.push(after.vitest)
    const evals = evalProjectsOf(after.vitest)
    if (!evals.projects.size)
      throw new TracegateError(
        'config',
        'No eval was found. Run this beside a Vitest config that has the tracegate() plugin.',
      )
    const coordinator = new Coordinator(evals.newLedger(maxCalls === undefined ? {} : { calls: maxCalls }))
    open.push(coordinator)
    after.address = coordinator.address
    const { ledger } = coordinator

    const { tests, broken } = await after.survey()
    const errors = [
      ...Array.from(broken, ([file, error]) => `${file}: ${error}`),
      ...tests.flatMap((test) => test.meta().tracegate?.error?.message ?? []),
    ]
    const failing = tests.filter(isFailing)
    if (!failing.length || !existsSync(checkout.pathOf(folder)))
      return { tasks: [], spent: ledger.spent, errors }

    const oldOptions = { config: config && checkout.pathOf(resolve(config)), globalSetup: [] }
    const before = await Side.open(checkout.pathOf(folder), oldOptions).catch((error) => {
      throw new TracegateError(
        'config',
        `The project's config does not load as it was at ${ref}: ${messageOf(error)}`,
      )
    })
    open.push(before.vitest)
    before.address = coordinator.address
    shareProvided(after.vitest, before.vitest)
    const result = await settle(
      await brokenSince(failing, before, checkout),
      { before, after, ledger, checkout },
      request,
    )
    return { ...result, errors: [...errors, ...result.errors] }
  } finally {
    for (const own of open.reverse()) await own.close()
    checkout.remove()
  }
}

interface Bench {
  before: Side
  after: Side
  ledger: Ledger
  checkout: Checkout
}

async function settle(
  tests: BrokenTest[],
  bench: Bench,
  { ref, say }: ConfirmRequest,
): Promise<ConfirmResult> {
  const { before, after, ledger } = bench
  const fresh = (): Tally => ({ before: { passed: 0, runs: 0 }, after: { passed: 0, runs: 0 } })
  const tallies = new Map(
    tests.filter(({ old, flaky }) => typeof old !== 'string' && !flaky).map((test) => [test, fresh()]),
  )
  const causes = new Map<BrokenTest, string | undefined>()
  const marked = new Set<BrokenTest>()
  const callsLeft = (): number => ledger.budget.calls - ledger.spent.calls
  const run = (own: BrokenTest[], files?: Record<string, string>): Promise<boolean[]> =>
    after.runLive(
      own.map(({ now }) => now),
      files,
    )
  function onRound(): void {
    for (const [test, tally] of tallies)
      if (tally.verdict === 'flaky' && marked.size < marked.add(test).size) markFlaky(test, tally)
    const left = [...tallies.values()].filter(({ verdict }) => !verdict).length
    if (left) say(`  ${plural(left, 'task')} to go: ${formatSpend(ledger.spent)} so far`)
  }

  const errors: string[] = []
  if (tallies.size) say(formatPlan(ref, [...tallies.keys()], ledger.budget))
  try {
    const runOld = (own: BrokenTest[]): Promise<boolean[]> =>
      before.runLive(own.map(({ old }) => old as TestCase))
    await compareSides(tallies, { before: runOld, after: run, callsLeft, onRound })
    for (const [test, tally] of tallies)
      if (tally.verdict === 'regression')
        causes.set(test, await findCause(test, tally, editsOf(test, bench), { run, callsLeft }))
  } catch (error) {
    if (!isTracegateError(error)) throw error
    if (error.code !== 'budget') errors.push(error.message)
  }

  const tasks = tests.map((test): ConfirmedTask => {
    const tally = tallies.get(test) ?? (test.flaky ? { ...test.flaky, verdict: 'flaky' as const } : fresh())
    const { verdict = 'unclear', before, after } = tally
    const obstacle = typeof test.old === 'string' ? test.old : undefined
    const reason =
      verdict === 'unclear' ? whyUnclear(tally, { ref, obstacle, hasError: errors.length > 0 }) : undefined
    return {
      eval: test.eval,
      task: test.task,
      variant: test.variant,
      verdict,
      before,
      after,
      cause: causes.get(test),
      reason,
    }
  })
  return { tasks, spent: ledger.spent, errors }
}

function editsOf({ promptFiles }: BrokenTest, { checkout }: Bench): PromptEdit[] {
  return promptFiles.flatMap((file) => {
    const [before, after] = [readIfExists(checkout.pathOf(file)), readIfExists(file)]
    return before !== undefined && after !== undefined
      ? { file, shownFile: displayPath(file), before, after }
      : []
  })
}
