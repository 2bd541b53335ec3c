import { signed } from '../optimize/outcome-text.ts'
import type { Interval } from '../stats/basic.ts'
import type { Pair, Verdict } from '../stats/compare.ts'
import { plural } from '../util/text.ts'
import { formatRange } from './units.ts'

/** Scores under two conditions, compared task by task. */
export interface PairedVerdict {
  verdict: Verdict
  change: number
  interval: Interval | undefined
  tasks: number
}

export async function pairedVerdict(pairs: Pair[]): Promise<PairedVerdict | undefined> {
  if (!pairs.length) return undefined
  const { comparePaired, verdictOf } = await import('../stats/compare.ts')
  const comparison = comparePaired(pairs)
  const { change, interval } = comparison
  return { verdict: verdictOf(comparison), change, interval, tasks: pairs.length }
}

export function formatVerdict({ verdict, change, interval, tasks }: PairedVerdict): string {
  const noise = interval ? `95% interval ${formatRange(interval, signed)}` : 'too few runs to measure noise'
  return `${verdict}, ${signed(change)} points over ${plural(tasks, 'task')} (${noise})`
}
