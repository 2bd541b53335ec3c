import type { PatternName } from '../analysis/patterns.ts'
import type { DecidedBy, Finding } from '../analysis/types.ts'
import type { Interval } from '../stats/basic.ts'
import type { PatternLabel } from './labels.ts'

// The output of `tracegate calibrate --json`. A value is null if it cannot be calculated.

/** `count` of `total`, with its 95% Wilson interval. */
export interface Rate {
  count: number
  total: number
  rate: number | null
  low: number | null
  high: number | null
}

export interface PatternAccuracy {
  /** Traces labelled with the pattern, traces labelled free of it, and labelled traces that say neither. */
  positives: number
  negatives: number
  leftOut: number
  /** Traces on which the source could not assess the pattern. They count in neither rate. */
  unassessed: { positives: number; negatives: number }
  recall: Rate
  falseAlarms: Rate
}

/** How often the traces of one outcome have findings. */
export interface FindingRates {
  traces: number
  anyFinding: Rate
  /** High or critical. */
  severeFinding: Rate
  patterns: Record<PatternName, Rate>
}

export interface Area extends Interval {
  value: number
}

export interface RatesByOutcome {
  successes: FindingRates
  failures: FindingRates
  /** How well a low score predicts failure, and for comparison how well a long trace does. */
  auroc: { score: Area; length: Area } | null
}

export interface SourceAccuracy {
  /** Only the patterns that some trace is labelled with, or labelled free of. */
  patterns: Partial<Record<PatternName, PatternAccuracy>>
  cleanBelowThreshold: Rate
  outcomes: RatesByOutcome | null
}

export interface QuotedFinding extends Pick<Finding, 'pattern' | 'severity' | 'confidence' | 'description'> {
  quote: string | null
  step: number | null
}

export interface Disagreement {
  source: DecidedBy
  kind: 'false_alarm' | 'miss' | 'low_score'
  /** Null for a low score. */
  pattern: PatternName | null
  id: string
  /** The trace's `file:line`. */
  where: string
  score: number
  findings: QuotedFinding[]
  hints: QuotedFinding[]
  /** The labels that were missed. */
  labels: PatternLabel[]
}

export interface JudgeAccount {
  model: string
  /** How many verdicts came from snapshots, from an earlier run of the command, and from the model. */
  stored: number
  cached: number
  fresh: number
  thinkingWithheld: number
  droppedFindings: number
  /** The traces that have no verdict. */
  failures: { id: string; where: string; error: string }[]
  spent: { calls: number; tokens: number; usd: number | null }
}

export interface Calibration {
  traces: { labelled: number; unlabelled: number; clean: number }
  threshold: number
  judge: JudgeAccount | null
  /** `judge` and `both` are there only with a judge. */
  sources: Partial<Record<DecidedBy, SourceAccuracy>>
  disagreements: Disagreement[]
}
