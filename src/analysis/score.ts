import { sum } from '../stats/basic.ts'
import type { Status } from '../trace/events.ts'
import type { Run } from '../trace/view.ts'

const POINTS: Record<string, Record<string, number>> = {}

import type { Finding, ScoreLine, Severity } from './types.ts'

/** The cost of findings with no fitted points: the judge's, and those of the user's own patterns. */
export const SEVERITY_POINTS: Record<Severity, number> = { critical: 45, high: 30, medium: 15, low: 6 }
export const HINT_WEIGHT = 0.4
/**
 * Each further signal of a pattern costs this share of the one before, so that one
 * repeated fault cannot use up the whole score.
 */
export const REPEAT_WEIGHT = 0.5
const JUDGE_WEIGHT = 0.5

// Refusals and incomplete logs cost nothing: a refusal may be right, and a cut log is not the agent's fault.
const UNFINISHED: Partial<Record<Status, ScoreLine>> = {
  empty: { points: -100, reason: 'the agent gave no reply' },
  stalled: { points: -40, reason: 'the run stalled' },
  max_turns: { points: -40, reason: 'the run was out of turns before it had an answer' },
  max_tokens: { points: -30, reason: 'the reply ran out of tokens' },
  stopped: { points: -30, reason: 'the provider stopped the reply' },
}

/** The lines that add up to a run's score. `subScores` are the judge's, if there is one. `ceiling` is the most that a wrong answer may score. */
export function scoreLines(
  run: Run,
  findings: Finding[],
  hints: Finding[],
  subScores: number[],
  ceiling = 100,
): ScoreLine[] {
  const lines: ScoreLine[] = [{ points: 100, reason: 'to start with' }]
  const unfinished = UNFINISHED[run.status]
  if (unfinished) lines.push({ ...unfinished })

  const signals = [
    ...findings.map((finding) => ({ finding, label: finding.pattern, cost: costOf(finding, false) })),
    ...hints.map((finding) => ({
      finding,
      label: `hint of ${finding.pattern}`,
      cost: costOf(finding, true),
    })),
  ].sort((a, b) => b.cost - a.cost)
  const counted = new Map<string, number>()
  const charged = new Set<string>()
  for (const { finding, label, cost } of signals) {
    // A contradiction is reported as both `hallucination` and `context_degradation`, but is charged once.
    const [fault] = finding.source === 'rule' ? finding.evidence.slice(-1) : []
    const key = fault && JSON.stringify([fault.step, fault.quote, finding.description])
    if (key && charged.has(key) && finding.pattern === 'context_degradation') continue
    if (key) charged.add(key)
    const repeats = counted.get(finding.pattern) ?? 0
    counted.set(finding.pattern, repeats + 1)
    const points = Math.round(cost * REPEAT_WEIGHT ** repeats)
    const step = finding.evidence.at(-1)?.step
    const detail = `${finding.severity}, confidence ${finding.confidence}${repeats ? ', repeat' : ''}`
    if (points)
      lines.push({ points: -points, reason: `${label}${step ? ` at step ${step}` : ''} (${detail})` })
  }

  if (subScores.length) {
    const mean = sum(subScores) / subScores.length
    const points = Math.round((100 - mean) * JUDGE_WEIGHT)
    if (points) lines.push({ points: -points, reason: `the judge's sub-scores average ${Math.round(mean)}` })
  }
  const total = totalOf(lines)
  if (total > ceiling) lines.push({ points: ceiling - total, reason: 'the judge finds the answer wrong' })
  return total < 0 ? [...lines, { points: -total, reason: 'a score stops at 0' }] : lines
}

export const totalOf = (lines: ScoreLine[]): number => sum(lines.map(({ points }) => points))

function costOf({ pattern, source, severity, confidence }: Finding, isHint: boolean): number {
  const fitted = source === 'rule' && Object.hasOwn(POINTS, pattern) ? POINTS[pattern] : undefined
  const unfitted = SEVERITY_POINTS[severity] * (isHint ? HINT_WEIGHT : 1)
  return (fitted?.[isHint ? 'hint' : 'finding'] ?? unfitted) * confidence
}
