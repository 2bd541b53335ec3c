import { findCause, type PromptEdit } from '../../../confirm/cause.ts'
import type { Checkout } from '../../../confirm/checkout.ts'
import { compareSides, emptyTally, type Tally } from '../../../confirm/compare-sides.ts'
import type { ConfirmedTask, RunOnce } from '../../../confirm/types.ts'
import type { Ledger } from '../../../gateway/limits.ts'
import { markOf } from '../../../report/flaky.ts'
import { formatPlan, whyUnclear } from '../../../report/terminal/confirmation.ts'
import { formatSpend } from '../../../report/units.ts'
import { isTracegateError } from '../../../util/errors.ts'
import { displayPath, readIfExists } from '../../../util/files.ts'
import { plural } from '../../../util/text.ts'
import { type BrokenTest, markFlaky } from './broken-tests.ts'
import { runLive, type Side, type SideTest } from './side.ts'

export interface SettleOptions {
  ref: string
  before: Side
  after: Side
  ledger: Ledger
  checkout: Checkout
  say(text: string): void
  redact(text: string): string
}

const atRef = ({ old }: BrokenTest): SideTest => old as SideTest

/** The verdict of an earlier `confirm` against the same recording. Reusing it saves model calls. */
function storedTally(test: BrokenTest): Tally | undefined {
  const mark = markOf(test.trials)
  if (!mark || !('recording' in test.old) || mark.against !== test.old.recording) return undefined
  return { before: mark.before, after: mark.after, failedAlike: true, verdict: 'flaky' }
}

/** Gives each test a verdict, and marks the flaky ones. `error` is set if the runs stopped early. */
export async function settle(
  tests: BrokenTest[],
  options: SettleOptions,
): Promise<{ tasks: ConfirmedTask[]; error?: Error }> {
  const { ref, before, after, ledger, say, redact } = options
  const tallies = new Map(
    tests.filter((test) => 'recording' in test.old && !storedTally(test)).map((test) => [test, emptyTally()]),
  )
  const causes = new Map<BrokenTest, string | undefined>()
  const callsLeft = (): number => ledger.budget.calls - ledger.spent.calls
  const run: RunOnce<BrokenTest> = (own, files) => runLive(after, own, files)

  let error: Error | undefined
  if (tallies.size) say(formatPlan(ref, [...tallies.keys()], ledger.budget))
  try {
    await compareSides(tallies, {
      before: (own) => runLive(before, own.map(atRef)),
      after: run,
      callsLeft,
      onVerdict: (test, tally) => markFlaky(test, tally.verdict === 'flaky' ? tally : undefined),
      onRound() {
        const left = [...tallies.values()].filter(({ verdict }) => !verdict).length
        if (left) say(`  ${plural(left, 'task')} to go: ${formatSpend(ledger.spent)} so far`)
      },
    })
    for (const [test, tally] of tallies)
      if (tally.verdict === 'regression')
        causes.set(test, await findCause(test, tally, editsOf(test, options), { run, callsLeft, redact }))
  } catch (thrown) {
    if (!isTracegateError(thrown)) throw thrown
    error = thrown
  }

  const tasks = tests.map((test): ConfirmedTask => {
    const tally = tallies.get(test) ?? storedTally(test) ?? emptyTally()
    const { verdict = 'unclear' } = tally
    const obstacle = 'obstacle' in test.old ? redact(test.old.obstacle) : undefined
    return {
      eval: test.eval,
      task: test.task,
      variant: test.variant,
      verdict,
      before: tally.before,
      after: tally.after,
      cause: causes.get(test),
      reason: verdict === 'unclear' ? whyUnclear(tally, { ref, obstacle, error }) : undefined,
    }
  })
  return { tasks, error }
}

function editsOf({ promptFiles }: BrokenTest, { checkout }: SettleOptions): PromptEdit[] {
  return promptFiles.flatMap((file) => {
    const [before, after] = [readIfExists(checkout.pathOf(file)), readIfExists(file)]
    return before !== undefined && after !== undefined
      ? { file, shownFile: displayPath(file), before, after }
      : []
  })
}
