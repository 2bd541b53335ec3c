import { LINES, WEIGHTS } from './weights.ts'

/** What a rule saw, by name. `true` counts as 1, and what is absent as 0. */
export type Features = Record<string, number | boolean | undefined>

/** The weights of each rule's features. Those under `all` add to every rule's own. */
export type Weights = Record<string, Record<string, number>>

/** Below this, a signal is not worth showing even as a hint. */
export const HINT_CONFIDENCE = 0.2

/** The least confidence of a rule's finding. It is where false alarms on clean runs reach their limit, and at least a half. */
export const lineOf = (pattern: string): number => LINES[pattern] ?? 0.5

/** Logistic regression: the chance that labellers would call a signal with these features a fault. */
export function confidenceOf(rule: string, features: Features, weights: Weights = WEIGHTS): number {
  const [own = {}, shared = {}] = [weights[rule], weights.all]
  let logit = own.bias ?? 0
  for (const name in features) logit += Number(features[name] ?? 0) * ((own[name] ?? 0) + (shared[name] ?? 0))
  return Math.round(100 / (1 + Math.exp(-logit))) / 100
}
