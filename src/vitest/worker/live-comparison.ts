import type { TaskMeta } from '../../report/run-record.ts'
import { livePairs } from '../../report/run-record.ts'
import { EvalFailure } from '../../run/verdict.ts'

/** Fails an eval whose live runs score worse than its snapshots, beyond noise. */
export async function compareWithSnapshots(tasks: TaskMeta[]): Promise<void> {
  const pairs = livePairs(tasks)
  if (!pairs.length) return
  const { comparePaired, verdictOf } = await import('../../stats/compare.ts')
  const comparison = comparePaired(pairs)
  if (verdictOf(comparison) !== 'worse') return
  const { change, interval } = comparison
  throw new EvalFailure(
    `The live runs are worse than the snapshots: the score changed by ${change.toFixed(1)} points (95% interval ${interval?.low.toFixed(1)} to ${interval?.high.toFixed(1)}). See them with: npx tracegate report`,
  )
}
