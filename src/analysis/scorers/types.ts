import type { Trace } from '../types.ts'

interface ScorerBase {
  name: string
  /** The lowest score that passes, out of 100. */
  threshold?: number
}

export interface ScorerContext<Expected = unknown> {
  trace: Trace
  expected: Expected
}

/** What a scorer of the `autoevals` package returns. Its score is from 0 to 1, or null if it gave none. */
export interface AutoevalsResult {
  score: number | null
  metadata?: Record<string, unknown>
  error?: unknown
}

/** A scorer of the `autoevals` package, or a function like one. It is given `{ input, output, expected }`. */
export type AutoevalsScorer = ((args: never) => AutoevalsResult | Promise<AutoevalsResult>) & {
  threshold?: undefined
}

/** Scores a run from 0 to 100 with a function. */
export interface FunctionScorer<Expected = unknown> extends ScorerBase {
  score(context: ScorerContext<Expected>): number | AutoevalsResult | Promise<number | AutoevalsResult>
  /** Says why a score is below 100, for the failure's message. */
  explain?(context: ScorerContext<Expected>): string | undefined
}

/** Has the judge score a run from 0 to 100. */
export interface RubricScorer extends ScorerBase {
  /** Describes a run that deserves 100. */
  rubric: string
}

/**
 * Has the judge compare the answer with `expected`.
 * It has no rubric, which keeps tracegate's own prompt out of snapshots.
 */
export interface FactualScorer extends ScorerBase {
  factual: true
}

/** A score of your own. Its result is in `analysis.scores`, under its name. */
export type Scorer<Expected = unknown> = FunctionScorer<Expected> | RubricScorer

/** An item of the `scorers` option. */
export type ListedScorer<Expected = unknown> = Scorer<Expected> | FactualScorer | AutoevalsScorer
