import type { PatternName } from './patterns.ts'
import type { Trace } from './types.ts'

/**
 * When one of these is unassessed, the run holds a claim that nothing could check.
 * The others are unassessed when there is nothing to check, as with no thinking.
 */
const OF_CLAIMS: PatternName[] = ['hallucination', 'missing_validation']

/** Why no gate on its findings or score may pass an imported run that stops before its end, if it does. */
export function whyCutOff({ status, events }: Pick<Trace, 'status' | 'events'>): string | undefined {
  // A run that tracegate recorded has its requests, and `allowStatus` says whether it may end so.
  if (status !== 'incomplete' || events.some(({ name }) => name === 'exchange')) return undefined
  return 'the log ends before the agent answered, handed over or submitted. Log the run to its end'
}

/** Why a gate on all the patterns, or on the score, cannot pass this trace, with the fix. */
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
