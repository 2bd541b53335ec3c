import type { Severity } from './types.ts'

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

/** What a judge reports with less confidence than this is a hint, not a finding. */
export const JUDGE_LINE = 0.6
