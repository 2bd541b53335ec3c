import { LINES, WEIGHTS } from './weights.ts'

/** What a rule saw, by name. `true` counts as 1, and what is absent as 0. */
export type Features = Record<string, number | boolean | undefined>

/** The weights of each rule's features. Those under `all` add to every rule's own. */
export type Weights = Record<string, Record<string, number>>

/** No rule is certain. */
const MOST_CONFIDENCE = 0.99

/** Below this, a signal is not worth showing even as a hint. */
export const HINT_CONFIDENCE = 0.2

/** The lowest threshold for a finding, so that one is at least as likely to be right as wrong. */
export const LEAST_LINE = 0.5

/** The least confidence at which a rule's signal is a finding, fitted to cap false alarms on clean runs. */
export const lineOf = (pattern: string): number => LINES[pattern] ?? LEAST_LINE

/** Logistic regression: the chance that labellers would call a signal with these features a fault. */
export function confidenceOf(rule: string, features: Features, weights: Weights = WEIGHTS): number {
  const [own = {}, shared = {}] = [weights[rule], weights.all]
  // The simple rules have no bias, as each of their signals is either clear or doubtful.
  let logit = own.bias === undefined ? 0 : own.bias + (shared.bias ?? 0)
  for (const name in features) logit += Number(features[name] ?? 0) * ((own[name] ?? 0) + (shared[name] ?? 0))
  return Math.min(MOST_CONFIDENCE, Math.round(100 / (1 + Math.exp(-logit))) / 100)
}
