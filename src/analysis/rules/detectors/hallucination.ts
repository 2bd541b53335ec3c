import { supportOf } from '../support/doubts.ts'
import { type Detector, quoting, quotingResult, type Signal } from './detector.ts'

/** One signal for each quote: its first finding, or else its first lead. */
export const hallucination: Detector = (run) => {
  const signals = new Map<string, Signal>()
  for (const { kind, quote, note, description, suggestion, place, against } of supportOf(run).doubts) {
    const earlier = signals.get(quote)
    if (earlier && (earlier.kind !== 'lead' || kind === 'lead')) continue
    const evidence = [...(against ? [quotingResult(against)] : []), quoting(place, quote, note)]
    signals.set(quote, { kind, description, suggestion, evidence })
  }
  return [...signals.values()]
}
