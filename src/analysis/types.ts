import type { JudgeQuestion } from '../trace/events.ts'
import type { Place, Run } from '../trace/view.ts'

export const SEVERITIES = ['low', 'medium', 'high', 'critical'] as const
export type Severity = (typeof SEVERITIES)[number]

export const DECIDERS = ['rules', 'judge', 'both'] as const
/** Whose findings count against a run. */
export type DecidedBy = (typeof DECIDERS)[number]

/** Words that occur in the trace, and where. */
export interface Evidence extends Place {
  quote: string
  /** A few words on what is wrong with the quote, shown beside it. */
  note?: string
}

/** One occurrence of a failure pattern. */
export interface Finding {
  pattern: string
  severity: Severity
  /** From 0 to 1. */
  confidence: number
  description: string
  /** What to change in the prompt. */
  suggestion: string
  source: 'rule' | 'judge'
  evidence: Evidence[]
  /** Why the judge dismissed it. `evidence` is the source that the judge pointed to, if it did. */
  dismissed?: { reason: string; evidence?: Evidence }
}

/**
 * How certain a rule's signal is.
 * - A `proof` is a finding, and no judge reviews it.
 * - An `unsupported` value or action is a finding unless the judge dismisses it.
 * - A `lead` is a hint unless the judge upholds it.
 */
export type SignalKind = 'proof' | 'unsupported' | 'lead'

/** What a built-in rule reports. */
export interface RuleSignal extends Finding {
  kind: SignalKind
}

/** A measurement that is past its limit. */
export interface Diagnostic {
  name: string
  description: string
  remedy: string
  step?: number
}

/** One line of the score's explanation. The lines add up to the score. */
export interface ScoreLine {
  points: number
  reason: string
}

/** The result of analyzing a run with the rules, and with the judge if there is one. */
export interface Analysis {
  /** From 0 to 100. */
  score: number
  breakdown: ScoreLine[]
  /** The judge's four sub-scores and the custom scorers' results, by name. */
  scores: Record<string, number>
  /** The reason for each scorer's score, by scorer name, for those that give one. */
  reasons?: Record<string, string>
  /** The judge was given `expected`, and finds that the run does not meet it. Absent with `decidedBy: 'rules'`. */
  wrongAnswer?: true
  findings: Finding[]
  /** Weaker signals. They lower the score, and `toHavePattern` does not match them. */
  hints: Finding[]
  /** Findings that the judge dismissed or that `decidedBy` left out. Matchers ignore them. */
  advisory: Finding[]
  diagnostics: Diagnostic[]
  /** Input tokens at each step. They are estimated from the text when the trace has no usage. */
  inputTokens: { byStep: number[]; estimated: boolean }
  strengths: string[]
  weaknesses: string[]
  recommendations: string[]
  /** Who produced the findings and the score. */
  basis: 'rules only' | 'judge only' | 'rules and judge'
  /** Every pattern that was looked for, the user's own included. */
  patterns: string[]
  /** Patterns and diagnostics that nothing could assess on this trace, each with the reason. */
  unassessed: Record<string, string>
  /** The kinds of content in an imported log that could not be read. Absent if everything was read. */
  unread?: string[]
  /** Set if the run could not be scored, to the reason. `score` is then 0. */
  unscored?: string
  /** How many of the judge's findings were dropped because their quote is not in the trace. */
  droppedFindings: number
  /** The judge refused to read the agent's thinking, and gave a verdict without it. */
  thinkingWithheld: boolean
}

/** A run with its analysis: what `captureTrace` returns and the matchers take. */
export interface Trace extends Run {
  analysis: Analysis
}

/** `severity` applies to a rubric pattern's findings. The judge doesn't see it, so changing it needs no new verdict. */
export type Question = JudgeQuestion & { severity?: Severity }

/** The judge's verdict on each question. Snapshots store verdicts, so their shape is part of the trace format. */
export type AskJudge = (run: Run, questions: Question[]) => Promise<unknown[]>
