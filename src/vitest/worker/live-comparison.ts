import type { TaskMeta } from '../../report/run/record.ts'
import { livePairs } from '../../report/run/record.ts'
import { EvalFailure } from '../../run/verdict.ts'

/** Fails an eval whose live runs do worse than its snapshots, beyond noise. */
export async function compareWithSnapshots(tasks: TaskMeta[]): Promise<void> {
  const pairs = livePairs(tasks.filter(({ error }) => !error))
  if (!pairs.length) return
  const { formatVerdict, pairedVerdict } = await import('../../report/paired.ts')
  const comparison = await pairedVerdict(pairs)
  if (comparison?.verdict !== 'worse') return
  throw new EvalFailure(
    `The live runs are worse than the snapshots. Verdict: ${formatVerdict(comparison)}. See them with: npx tracegate report`,
  )
}
