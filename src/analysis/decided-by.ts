import type { Run } from '../trace/view.ts'
import type { Opinion } from './judge/opinion.ts'
import { PATTERN_NAMES } from './patterns.ts'
import { beyondRules } from './rules.ts'
import type { Analysis, DecidedBy, Finding } from './types.ts'

const BASES: Record<DecidedBy, Analysis['basis']> = {
  rules: 'rules only',
  judge: 'judge only',
  both: 'rules and judge',
}

/** Whether `decidedBy` lets a finding count. The user's own patterns always count: to turn one off, they remove it. */
export function isCounted({ pattern, source }: Finding, decidedBy: DecidedBy): boolean {
  if (decidedBy === 'both' || !PATTERN_NAMES.some((name) => name === pattern)) return true
  return (source === 'judge') === (decidedBy === 'judge')
}

export function basisOf(decidedBy: DecidedBy, { analysis }: Opinion): Analysis['basis'] {
  return BASES[analysis ? decidedBy : 'rules']
}

/** The built-in patterns that no deciding source could assess, each with the reason. */
export function unassessedBy(decidedBy: DecidedBy, run: Run, opinion: Opinion): Record<string, string> {
  if (decidedBy === 'rules' || !opinion.analysis || !run.steps.length) return beyondRules(run)
  return decidedBy === 'judge' && opinion.thinkingWithheld
    ? { incomplete_reasoning: "the judge refused to read the agent's thinking" }
    : {}
}
