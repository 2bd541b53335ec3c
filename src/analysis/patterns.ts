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

const JUDGE_LINE = 0.6

/** Whether something that the judge reports or upholds is a finding. It is a hint if the judge is unsure, or finds it harmless. */
export function isSure({ pattern, severity, confidence }: Finding): boolean {
  // A pattern that is low by nature, or by the user's choice, could otherwise never be found.
  const isHarmless = severity === 'low' && isBuiltIn(pattern) && USUAL_SEVERITY[pattern] !== 'low'
  return confidence >= JUDGE_LINE && !isHarmless
}
