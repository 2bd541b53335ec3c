import { signed } from '../optimize/outcome-text.ts'
import type { Measure, TrialComparison, TrialPair } from '../stats/verdict.ts'
import { oneLine, plural } from '../util/text.ts'
import { formatPoints, formatRange } from './units.ts'

/** Passes, scorers and scores under two conditions, compared task by task. */
export type PairedVerdict = TrialComparison

export async function pairedVerdict(pairs: TrialPair[]): Promise<PairedVerdict | undefined> {
  if (!pairs.length) return undefined
  const { compareTrials } = await import('../stats/verdict.ts')
  return compareTrials(pairs)
}

/** The verdict, with the measure that decided it, or else with the first that moved. */
export function formatVerdict({ verdict, passes, scorers, score }: PairedVerdict): string {
  const fromTo = ({ before, after }: Measure, unit = ''): string =>
    `${formatPoints(before)}${unit} → ${formatPoints(after)}${unit}`
  const measures = [
    ...(passes ? [{ ...passes, text: `pass rate ${fromTo(passes, '%')}, ` }] : []),
    ...Object.entries(scorers).map(([name, own]) => ({
      ...own,
      text: `${oneLine(name, 60)} ${fromTo(own)}, `,
    })),
    ...(score ? [{ ...score, text: '' }] : []),
  ]
  const shown = measures.find((own) => own.verdict === verdict && Math.abs(own.change) > 1e-9) ?? measures[0]
  if (!shown) return verdict
  const { text, change, interval, tasks } = shown
  const noise = interval ? `95% interval ${formatRange(interval, signed)}` : 'too few runs to measure noise'
  return `${verdict}, ${text}${signed(change)} points over ${plural(tasks, 'task')} (${noise})`
}
