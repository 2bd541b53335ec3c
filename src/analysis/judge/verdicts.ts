import type { JudgeQuestion } from '../../trace/events.ts'
import { TracegateError } from '../../util/errors.ts'
import { asObject, asObjects, asString, isObject, type Json, type JsonObject } from '../../util/json.ts'
import { type Finding, SEVERITIES, type Severity } from '../types.ts'

// Snapshots store these shapes, so they are part of the trace format.

export const SUB_SCORES = ['reasoningClarity', 'goalAdherence', 'toolUse', 'errorRecovery'] as const

/** If the judge was given `expected`, a `goalAdherence` below this means that the answer is wrong. */
export const RIGHT_ANSWER_LINE = 50

/** A finding as the judge gave it. Its quote is not yet checked. */
export interface JudgedFinding extends Omit<Finding, 'source' | 'evidence' | 'dismissed'> {
  quote: string
  step?: number
}

/** Identifies a rule's signal in a stored verdict. An index would not be stable, because the rules rerun on replay. */
interface Subject {
  pattern: string
  step: number
  quote: string
}

export function subjectOf({ pattern, evidence }: Finding): Subject {
  const { step = 0, quote = '' } = evidence.at(-1) ?? {}
  return { pattern, step, quote }
}

export const keyOf = ({ pattern, step, quote }: Partial<Subject>): string => `${pattern} ${step} ${quote}`

/** The judge's decision on a rule's signal. `source` is the quote that justifies a dismissal, not yet checked. */
export type Ruling = Subject & { reason: string; source?: string } & (
    | { upheld: true; severity: Severity; confidence: number }
    | { upheld: false }
  )

export interface PatternVerdict {
  findings: JudgedFinding[]
}

export interface AnalysisVerdict extends PatternVerdict {
  scores: Record<(typeof SUB_SCORES)[number], number>
  /** Absent in older verdicts, whose judge saw no signals and was not told what each severity means. */
  rulings?: Ruling[]
  strengths: string[]
  weaknesses: string[]
  recommendations: string[]
}

export interface ScorerVerdict {
  score: number
  reason: string
}

/** A question to the judge and its verdict, fresh or from a snapshot. */
export interface QuestionAndVerdict {
  question: JudgeQuestion
  verdict: unknown
}

// These functions read both a model's reply and a stored verdict. A missing score or severity is an error.

export function toAnalysisVerdict(value: unknown): AnalysisVerdict {
  const { scores, rulings, strengths, weaknesses, recommendations } = asObject(value)
  const entries = SUB_SCORES.map((name) => [name, numberUpTo(100, asObject(scores)[name], `scores.${name}`)])
  return {
    ...toPatternVerdict(value),
    scores: Object.fromEntries(entries),
    rulings: rulings ? asObjects(rulings).map(toRuling) : undefined,
    strengths: sentences(strengths),
    weaknesses: sentences(weaknesses),
    recommendations: sentences(recommendations),
  }
}

/** `known` holds the fields that come from the question and not from the judge, such as the pattern's name. */
export function toPatternVerdict(value: unknown, known: JsonObject = {}): PatternVerdict {
  const { findings } = asObject(value)
  if (!Array.isArray(findings)) throw unreadable('"findings" must be an array')
  return { findings: findings.map((claim) => toClaim(claim, known)) }
}

export function toRuling(value: JsonObject): Ruling {
  const { upheld } = value
  if (typeof upheld !== 'boolean') throw unreadable('"upheld" must be true or false')
  const [reason, source] = [asString(value.reason).trim(), asString(value.source).trim()]
  const subject = { pattern: asString(value.pattern), step: Number(value.step), quote: asString(value.quote) }
  if (upheld) return { ...subject, reason, upheld, ...weightOf(value) }
  if (!reason) throw unreadable('a dismissal needs a "reason"')
  return { ...subject, reason, upheld, ...(source && { source }) }
}

export function toScorerVerdict(value: unknown): ScorerVerdict {
  const { score, reason } = asObject(value)
  return { score: numberUpTo(100, score, 'score'), reason: asString(reason) }
}

function weightOf(value: JsonObject): Pick<Finding, 'severity' | 'confidence'> {
  const severity = SEVERITIES.find((known) => known === asString(value.severity).toLowerCase())
  if (!severity) throw unreadable(`"severity" must be one of ${SEVERITIES.join(', ')}`)
  return { severity, confidence: numberUpTo(1, value.confidence, 'confidence') }
}

function toClaim(claim: Json, known: JsonObject): JudgedFinding {
  if (!isObject(claim)) throw unreadable('each finding must be an object')
  const value = { ...claim, ...known }
  return {
    pattern: asString(value.pattern),
    ...weightOf(value),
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
