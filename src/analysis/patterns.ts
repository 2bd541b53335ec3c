import type { Finding, Severity } from './types.ts'

/** The built-in failure patterns, each with its usual severity. */
export const USUAL_SEVERITY = {
  hallucination: 'critical',
  context_degradation: 'high',
  tool_confusion: 'high',
  goal_abandonment: 'high',
  missing_validation: 'high',
  instruction_drift: 'medium',
  circular_reasoning: 'medium',
  premature_conclusion: 'medium',
  incomplete_reasoning: 'low',
  tool_misuse: 'medium',
} as const satisfies Record<string, Severity>

/** The name of a built-in failure pattern. */
export type PatternName = keyof typeof USUAL_SEVERITY

export const PATTERN_NAMES = Object.keys(USUAL_SEVERITY) as PatternName[]

export const isBuiltIn = (pattern: string): pattern is PatternName => Object.hasOwn(USUAL_SEVERITY, pattern)

/** A judge's finding with less confidence than this is only a hint. */
const JUDGE_LINE = 0.8
/** The limit for rubrics and older verdicts, where the judge was not told what each severity means. */
const PLAIN_LINE = 0.6

/** Whether something that the judge reports or upholds is a finding, and not a hint. */
export function isSure({ pattern, severity, confidence }: Finding, knowsSeverities: boolean): boolean {
  if (!knowsSeverities || !isBuiltIn(pattern)) return confidence >= PLAIN_LINE
  // A low severity means harmless, so it makes a hint. The exception is a pattern that is normally low.
  return confidence >= JUDGE_LINE && (severity !== 'low' || USUAL_SEVERITY[pattern] === 'low')
}
