import type { Severity } from '../analysis/types.ts'
import { type FailureFound, failuresIn } from './failures-found.ts'
import type { Iteration, OptimizeResult } from './types.ts'

/** A failure pattern as it showed itself during an optimization. */
export interface PatternFound {
  pattern: string
  severity: Severity
  /** Over every iteration. */
  count: number
  description: string
  suggestion: string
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
  const patterns = new Map<string, PatternFound>()
  const traces = result.history.flatMap(({ results }) => results.flatMap(({ traces = [] }) => traces))
  for (const { pattern, severity, description, suggestion, evidence } of traces.flatMap(
    ({ analysis }) => analysis.findings,
  )) {
    const found = patterns.get(pattern) ?? {
      pattern,
      severity,
      count: 0,
      description,
      suggestion,
      quotes: [],
    }
    const quotes = [...new Set([...found.quotes, ...evidence.map(({ quote }) => quote)])].slice(0, MAX_QUOTES)
    patterns.set(pattern, { ...found, count: found.count + 1, quotes })
  }
  return {
    version: 1,
    finishedAt: new Date().toISOString(),
    promptFile,
    ...result,
    history: result.history.map((iteration) => ({
      ...iteration,
      results: iteration.results.map(({ task, score, passed }) => ({ task, score, passed })),
    })),
    patterns: [...patterns.values()].sort((a, b) => b.count - a.count),
    failures: failuresIn(result),
  }
}
