import type { PatternName } from './patterns.ts'
import type { Trace } from './types.ts'

/**
 * If one of these patterns is unassessed, the run has a claim that nothing checked. Other patterns are unassessed only
 * when there is nothing to check, as when a run has no thinking.
 */
const OF_CLAIMS: PatternName[] = ['hallucination', 'missing_validation']

/** For an imported run whose log stops early, the reason that checks of its findings or score must fail. */
export function whyCutOff({ status, events }: Pick<Trace, 'status' | 'events'>): string | undefined {
  // A run with `exchange` events was recorded by tracegate, and `allowStatus` decides whether it may be incomplete.
  if (status !== 'incomplete' || events.some(({ name }) => name === 'exchange')) return undefined
  return 'the log ends before the agent answered, handed over or submitted. Log the run to its end'
}

/** If the trace was not fully checked, returns the reason and the fix. Thresholds then fail. */
export function whyUnchecked(trace: Trace, fix = fixInEval): string | undefined {
  const { unscored, unassessed } = trace.analysis
  const open = OF_CLAIMS.filter((name) => unassessed[name])
  const [first] = open
  if (!trace.steps.length) return unscored ?? 'the trace has no model reply'
  return (
    unscored ??
    whyCutOff(trace) ??
    (first && `${open.join(' and ')} could not be checked, as ${unassessed[first]}. ${fix(open)}`)
  )
}

export function fixInEval(patterns: string[]): string {
  const entries = patterns.map((name) => `{ pattern: '${name}' }`).join(', ')
  return `Let a judge decide, with judge: true, or do without: ignore: [${entries}]`
}
