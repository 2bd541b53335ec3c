import type { JudgeQuestion } from '../../trace/events.ts'
import { TracegateError } from '../../util/errors.ts'
import { asObject, asString, isObject, type Json } from '../../util/json.ts'
import { SEVERITIES, type Severity } from '../types.ts'

// Snapshots store these shapes, so they are part of the trace format.

export const SUB_SCORES = ['reasoningClarity', 'goalAdherence', 'toolUse', 'errorRecovery'] as const

/** Where the judge was given `expected`, a `goalAdherence` below this says that the answer is wrong. */
export const RIGHT_ANSWER_LINE = 50

/** A finding as the judge gave it. Its quote is not yet checked. */
export interface JudgedFinding {
  pattern: string
  severity: Severity
  confidence: number
  description: string
  suggestion: string
  quote: string
  step?: number
}

export interface PatternVerdict {
  findings: JudgedFinding[]
}

export interface AnalysisVerdict extends PatternVerdict {
  scores: Record<(typeof SUB_SCORES)[number], number>
  strengths: string[]
  weaknesses: string[]
  recommendations: string[]
}

export interface ScorerVerdict {
  score: number
  reason: string
}

/** What tracegate adds to a verdict of any kind. */
export interface VerdictMarks {
  /** The judge refused to read the agent's thinking, and was asked again without it. */
  thinkingWithheld?: true
}

/** A question to the judge and its verdict, fresh or from a snapshot. */
export interface QuestionAndVerdict {
  question: JudgeQuestion
  verdict: unknown
}

// These read both a model's reply and a stored verdict. What is missing is an error, never a default.

export function toAnalysisVerdict(value: unknown): AnalysisVerdict {
  const { scores, strengths, weaknesses, recommendations } = asObject(value)
  const entries = SUB_SCORES.map((name) => [name, numberUpTo(100, asObject(scores)[name], `scores.${name}`)])
  return {
    ...toPatternVerdict(value),
    scores: Object.fromEntries(entries),
    strengths: sentences(strengths),
    weaknesses: sentences(weaknesses),
    recommendations: sentences(recommendations),
  }
}

export function toPatternVerdict(value: unknown): PatternVerdict {
  const { findings } = asObject(value)
  if (!Array.isArray(findings)) throw unreadable('"findings" must be an array')
  return { findings: findings.map(toClaim) }
}

export function toScorerVerdict(value: unknown): ScorerVerdict {
  const { score, reason } = asObject(value)
  return { score: numberUpTo(100, score, 'score'), reason: asString(reason) }
}

function toClaim(value: Json): JudgedFinding {
  if (!isObject(value)) throw unreadable('each finding must be an object')
  const severity = SEVERITIES.find((known) => known === asString(value.severity).toLowerCase())
  if (!severity) throw unreadable(`"severity" must be one of ${SEVERITIES.join(', ')}`)
  return {
    pattern: asString(value.pattern),
    severity,
    confidence: numberUpTo(1, value.confidence, 'confidence'),
    description: asString(value.description),
    suggestion: asString(value.suggestion),
    quote: asString(value.quote),
    step: typeof value.step === 'number' ? value.step : undefined,
  }
}

function numberUpTo(most: number, value: Json | undefined, field: string): number {
  const number = typeof value === 'string' && value.trim() ? Number(value) : value
  if (typeof number === 'number' && number >= 0 && number <= most) return number
  throw unreadable(`"${field}" must be a number from 0 to ${most}`)
}

function sentences(value: Json | undefined): string[] {
  return [value].flat().map(asString).filter(Boolean)
}

export function unreadable(problem: string): TracegateError {
  return new TracegateError('unreadable-reply', problem)
}
