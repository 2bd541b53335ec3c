import type { Run } from '../../trace/view.ts'
import { numberInRun } from '../conversations/conversation.ts'
import { placedInRun } from '../conversations/evidence.ts'
import { conversationsOf } from '../conversations/split.ts'
import { PATTERN_NAMES, type PatternName, USUAL_SEVERITY } from '../patterns.ts'
import type { Evidence, RuleSignal, SignalKind } from '../types.ts'
import { circularReasoning } from './detectors/circular-reasoning.ts'
import { contextDegradation } from './detectors/context-degradation.ts'
import type { Detector } from './detectors/detector.ts'
import { goalAbandonment } from './detectors/goal-abandonment.ts'
import { incompleteReasoning } from './detectors/incomplete-reasoning.ts'
import { instructionDrift } from './detectors/instruction-drift.ts'
import { missingValidation, unreadableReply } from './detectors/missing-validation.ts'
import { prematureConclusion } from './detectors/premature-conclusion.ts'
import { toolConfusion } from './detectors/tool-confusion.ts'
import { toolMisuse } from './detectors/tool-misuse.ts'
import { supportOf } from './support/doubts.ts'

const DETECTORS: Record<PatternName, Detector> = {
  hallucination: (run) => supportOf(run).signals,
  context_degradation: contextDegradation,
  tool_confusion: toolConfusion,
  goal_abandonment: goalAbandonment,
  missing_validation: missingValidation,
  instruction_drift: instructionDrift,
  circular_reasoning: circularReasoning,
  premature_conclusion: prematureConclusion,
  incomplete_reasoning: incompleteReasoning,
  tool_misuse: toolMisuse,
}

/** These are stated levels, not measured probabilities. */
const CONFIDENCES: Record<SignalKind, number> = { proof: 0.99, unsupported: 0.9, lead: 0.4 }

/** Runs every built-in rule on every conversation of a run. */
export function applyRules(run: Run): RuleSignal[] {
  return PATTERN_NAMES.flatMap((pattern) =>
    conversationsOf(run).flatMap((conversation) =>
      Array.from(DETECTORS[pattern](conversation), ({ kind, description, suggestion, evidence }) => ({
        pattern,
        kind,
        severity: USUAL_SEVERITY[pattern],
        confidence: CONFIDENCES[kind],
        description,
        suggestion,
        source: 'rule' as const,
        evidence: placedInRun(run, conversation, evidence),
      })),
    ),
  )
}

/** The figures that the agent worked out, each with the rules' own calculation as its note: `= 2 × 40 + 17`. */
export function arithmeticIn(run: Run): Evidence[] {
  return conversationsOf(run).flatMap((conversation) =>
    supportOf(conversation).workings.flatMap((working) => placedInRun(run, conversation, [working])),
  )
}

/** The patterns that the rules cannot check on this run, each with the reason. */
export function beyondRules(run: Run): Record<string, string> {
  if (!run.steps.length)
    return Object.fromEntries(PATTERN_NAMES.map((name) => [name, 'the trace has no model reply']))
  const reasons: Partial<Record<PatternName, string>> = {}
  if (
    !run.steps.some((step) => step.thinking.some(({ text }) => text) || (step.text && step.toolCalls.length))
  )
    reasons.incomplete_reasoning = 'the trace has no readable thinking'
  if (!run.prompt && !run.input) reasons.instruction_drift = 'the trace has neither a prompt nor a task'
  for (const conversation of conversationsOf(run)) {
    const unread = unreadableReply(conversation)
    if (!unread) continue
    const reason = `the reply at step ${numberInRun(conversation, unread.step)} follows a failed or empty call, in a language that the rules cannot read`
    reasons.hallucination = reason
    reasons.missing_validation = reason
  }
  return reasons
}
