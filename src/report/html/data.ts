import type { Analysis, Finding } from '../../analysis/types.ts'
import type { OptimizationSummary } from '../../optimize/summary.ts'
import type { RunSummary } from '../run/summary.ts'
import type { TimelineEntry } from '../timeline.ts'

// What the page is given, as JSON.

/**
 * Why a task is listed at the top of the overview.
 * `was` is its result in the earlier snapshot or the baseline variant.
 */
export interface Lead {
  kind: 'broke' | 'fixed' | 'failed'
  was?: string
}

/** A line of the overview. A task that could not be judged has one too, with no score. */
export interface OverviewRow {
  /** The same from one report to the next, so that links keep working. */
  id: string
  name: string
  eval?: string
  /** Shared by the trials of one task, if it has several. */
  taskId?: string
  trial?: number
  /** Which of a plain test's several traces it is. */
  capture?: number
  variant?: string
  /** Shared by the variants of one task, if it has several. */
  variantsId?: string
  /** Undefined for traces that no test has judged. */
  result?: 'passed' | 'failed' | 'flaky' | 'tolerated' | 'error'
  /** The start of the failure. */
  reason?: string
  /** Set on one trial of a task that the overview leads with. */
  lead?: Lead
  scorers?: Record<string, number>
  status?: string
  score?: number
  patterns: string[]
  steps?: number
  tokens?: number
  usd?: number
  ms?: number
  /** The start of the task. */
  input?: string
}

export interface ShownFailure {
  /** `mark` is the range that the message's carets point at, and `note` what stands beside them. */
  lines: { text: string; mark?: [start: number, end: number]; note?: string }[]
  diff?: string
  /** The file and line, and the code there. */
  place?: string
  code?: string
}

export interface Range {
  start: number
  end: number
}

/** What a view points out in one entry of a timeline. */
export interface Callout {
  /** The entry's index. */
  entry: number
  kind: 'blamed' | 'unwanted' | 'differs'
  caption: string
  range?: Range
}

/** The rest of a trace. Each is parsed only when it is opened. */
export interface Detail {
  failures: ShownFailure[]
  /** What the failures point at. */
  callouts: Callout[]
  /** Such as why a failure is tolerated, or why there is no trace to show. */
  messages: string[]
  facts: [label: string, value: string][]
  entries: TimelineEntry[]
  /** An index into `ReportData.prompts`, if the first entry's text is kept there. */
  prompt?: number
  /** Findings, then hints, then advisory findings, which are drawn like hints. */
  signals: (Finding & { isHint: boolean; isAdvisory?: boolean })[]
  /** `agent` is set where a run has several. */
  steps: { inputTokens: number; modelMs?: number; toolMs?: number; agent?: string; isAside?: boolean }[]
  analysis?: Pick<Analysis, 'breakdown' | 'scores' | 'diagnostics' | 'strengths'> & { isEstimated: boolean }
}

/** The trials or the variants of one task. The first column is the one that the others are compared with. */
export interface Comparison {
  subtitle: string
  /** `row` is an index into `ReportData.rows`. `tally` counts a variant's trials. */
  columns: { row: number; title: string; says: string; tally?: string; callout?: Callout }[]
  /** How the prompts and tools differ. `diff` is an index into `ReportData.diffs`. */
  edits: { title: string; diff: number }[]
}

export interface OptimizationData extends OptimizationSummary {
  conclusion: string[]
  /** For each iteration, its prompt's diff from the original. */
  diffs: DiffLine[][][]
}

/** Lines in a row that were added (`+`), removed (`-`) or kept. */
export interface DiffLine {
  sign: string
  pieces: { text: string; isChanged: boolean }[]
}

export interface ReportData {
  time: number
  summary?: RunSummary
  rows: OverviewRow[]
  /**
   * The distinct prompts, each stored once:
   * most traces share a prompt, which is often longer than the rest of the trace.
   */
  prompts: string[]
  diffs: DiffLine[][][]
  optimizations: OptimizationData[]
}
