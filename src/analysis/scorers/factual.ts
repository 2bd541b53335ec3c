import { checkScorerOptions, type ScorerOptions } from './factory.ts'
import type { FactualScorer } from './types.ts'

/** The judge finds that the answer agrees with `expected`, in any words. The threshold defaults to 70. */
export function factual(options: ScorerOptions = {}): FactualScorer {
  checkScorerOptions('factual', options)
  const { name = 'factual', threshold = 70 } = options
  return { name, threshold, factual: true }
}
