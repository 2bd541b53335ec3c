import type { Finding } from '../analysis/types.ts'
import { groupBy } from '../util/group-by.ts'
import { type FailureFound, failuresIn } from './failures-found.ts'
import type { Iteration, OptimizeResult } from './types.ts'

/** A failure pattern that was found during an optimization. */
export interface PatternFound extends Pick<Finding, 'pattern' | 'severity' | 'description' | 'suggestion'> {
  /** Over every iteration. */
  count: number
  quotes: string[]
}

/** The contents of summary.json. */
export interface OptimizationSummary extends Omit<OptimizeResult, 'history'> {
  version: 1
  /** An ISO date. For an older artifact, when its file was written. */
  finishedAt?: string
  /** The prompt's file, from the project's root. */
  promptFile?: string
  history: (Omit<Iteration, 'results'> & { results: { task: string; score: number; passed: boolean }[] })[]
  patterns: PatternFound[]
  /** The original's worst failures. Absent in older artifacts. */
  failures?: FailureFound[]
}

const MAX_QUOTES = 3

export function summarize(result: OptimizeResult, promptFile?: string): OptimizationSummary {
  const findings = result.history
    .flatMap(({ results }) => results.flatMap(({ traces = [] }) => traces))
    .flatMap(({ analysis }) => analysis.findings)
  const patterns = [...groupBy(findings, ({ pattern }) => pattern).values()].map((alike) => {
    const { pattern, severity, description, suggestion } = alike[0] as Finding
    const quotes = [...new Set(alike.flatMap(({ evidence }) => evidence.map(({ quote }) => quote)))]
    return {
      pattern,
      severity,
      count: alike.length,
      description,
      suggestion,
      quotes: quotes.slice(0, MAX_QUOTES),
    }
  })
  return {
    version: 1,
    finishedAt: new Date().toISOString(),
    promptFile,
    ...result,
    history: result.history.map((iteration) => ({
      ...iteration,
      results: iteration.results.map(({ task, score, passed }) => ({ task, score, passed })),
    })),
    patterns: patterns.sort((a, b) => b.count - a.count),
    failures: failuresIn(result),
  }
}
