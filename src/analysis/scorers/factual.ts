import { checkScorerOptions, type ScorerOptions } from './factory.ts'
import type { FactualScorer } from './types.ts'

/** Asks the judge whether the answer agrees with `expected`, in any wording. The threshold defaults to 70. */
export function factual(options: ScorerOptions = {}): FactualScorer {
  checkScorerOptions('factual', options)
  const { name = 'factual', threshold = 70 } = options
  return { name, threshold, factual: true }
}
