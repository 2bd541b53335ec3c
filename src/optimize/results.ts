import { mean } from '../stats/basic.ts'
import type { Iteration, TaskResult } from './types.ts'

export const meanScore = (results: TaskResult[]): number => mean(results.map(({ score }) => score))

export const passCount = (results: TaskResult[]): number => results.filter(({ passed }) => passed).length

export const passShare = (results: TaskResult[]): number => passCount(results) / results.length

export const worstFirst = (a: TaskResult, b: TaskResult): number =>
  Number(a.passed) - Number(b.passed) || a.score - b.score

/** Above zero if `a` is better: more passes first, then the score. */
export function advantage(a: TaskResult[], b: TaskResult[]): number {
  return passCount(a) - passCount(b) || meanScore(a) - meanScore(b)
}

/** An iteration's figures, against its parent's results on the same tasks. */
export function measured(results: TaskResult[], before: TaskResult[]) {
  const score = meanScore(results)
  return {
    score,
    change: score - meanScore(before),
    passChange: passCount(results) - passCount(before),
    results,
  }
}

export function isOnTarget(results: TaskResult[], minScore: number): boolean {
  return passCount(results) === results.length && meanScore(results) >= minScore
}

/** The `count` worst failures. If nothing failed, the worst passes. */
export function worstOf(results: TaskResult[], count: number): TaskResult[] {
  const failed = results.filter(({ passed }) => !passed)
  return (failed.length ? failed : results).toSorted(worstFirst).slice(0, count)
}

/** The iterations that led from the original to `last`, oldest first. */
export function lineage<Step extends Pick<Iteration, 'parent'>>(
  history: Step[],
  last: Step | undefined,
): Step[] {
  return last?.parent === undefined ? [] : [...lineage(history, history[last.parent]), last]
}
