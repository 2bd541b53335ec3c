import { signed } from '../optimize/outcome-text.ts'
import type { Measure, TrialComparison, TrialPair } from '../stats/verdict.ts'
import { oneLine, plural } from '../util/text.ts'
import { formatPoints, formatRange } from './units.ts'

const ROUNDING = 1e-9

/** Passes, scorers and scores under two conditions, compared task by task. */
export type PairedVerdict = TrialComparison

export async function pairedVerdict(pairs: TrialPair[]): Promise<PairedVerdict | undefined> {
  if (!pairs.length) return undefined
  const { compareTrials } = await import('../stats/verdict.ts')
  return compareTrials(pairs)
}

const hasMoved = (measure?: Measure): boolean => Math.abs(measure?.change ?? 0) > ROUNDING

/** A verdict for people, who would read "inconclusive" as doubt about whether a task failed. */
export function verdictText(result: Measure | PairedVerdict): string {
  if (result.verdict !== 'inconclusive') return result.verdict
  const measures =
    'scorers' in result ? [result.passes, result.score, ...Object.values(result.scorers)] : [result]
  return measures.some(hasMoved) ? 'could be chance' : 'no change'
}

/** The verdict and the measure that decided it. If none did, this shows the first measure that moved. */
export function formatVerdict(result: PairedVerdict): string {
  const { verdict, passes, scorers, score } = result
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
  const shown = measures.find((own) => own.verdict === verdict && hasMoved(own)) ?? measures[0]
  if (!shown) return verdictText(result)
  const { text, change, interval, tasks } = shown
  const noise = interval ? `95% interval ${formatRange(interval, signed)}` : 'too few runs to measure noise'
  return `${verdictText(result)}, ${text}${signed(change)} points over ${plural(tasks, 'task')} (${noise})`
}
