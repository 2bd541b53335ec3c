import { sum } from '../stats/basic.ts'
import type { Status } from '../trace/events.ts'
import type { Run } from '../trace/view.ts'
import type { Finding, ScoreLine, Severity } from './types.ts'

/** What a finding costs, before it is multiplied by its confidence. */
const SEVERITY_POINTS: Record<Severity, number> = { critical: 45, high: 30, medium: 15, low: 6 }
/** A hint is often wrong, so it costs this share of a finding, and all hints together at most `HINT_LIMIT`. */
const HINT_WEIGHT = 0.15
const HINT_LIMIT = 10
/**
 * Each further signal of a pattern costs this share of the one before, so that one
 * repeated fault cannot use up the whole score.
 */
const REPEAT_WEIGHT = 0.5
const JUDGE_WEIGHT = 0.5

// Refusals and incomplete logs cost nothing: a refusal may be right, and a cut log is not the agent's fault.
const UNFINISHED: Partial<Record<Status, ScoreLine>> = {
  empty: { points: -100, reason: 'the agent gave no reply' },
  stalled: { points: -40, reason: 'the run stalled' },
  max_turns: { points: -40, reason: 'the run was out of turns before it had an answer' },
  max_tokens: { points: -30, reason: 'the reply ran out of tokens' },
  stopped: { points: -30, reason: 'the provider stopped the reply' },
}

/** The lines that add up to a run's score. `subScores` are the judge's. `ceiling` caps a wrong answer's score. */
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

  const costliestFirst = (all: Finding[]): Finding[] => all.toSorted((a, b) => costOf(b) - costOf(a))
  let leftForHints = HINT_LIMIT
  const counted = new Map<string, number>()
  const charged = new Set<string>()
  for (const [index, finding] of [...costliestFirst(findings), ...costliestFirst(hints)].entries()) {
    // A contradiction is reported as both `hallucination` and `context_degradation`, but is charged once.
    const fault = finding.evidence.at(-1)
    const key = fault && JSON.stringify([fault.step, fault.quote, finding.description])
    if (key && charged.has(key) && finding.pattern === 'context_degradation') continue
    if (key) charged.add(key)
    const repeats = counted.get(finding.pattern) ?? 0
    counted.set(finding.pattern, repeats + 1)
    const isHint = index >= findings.length
    const cost = costOf(finding) * REPEAT_WEIGHT ** repeats
    const points = Math.round(isHint ? Math.min(cost * HINT_WEIGHT, leftForHints) : cost)
    if (isHint) leftForHints -= points
    const label = `${isHint ? 'hint of ' : ''}${finding.pattern}${fault?.step ? ` at step ${fault.step}` : ''}`
    const detail = `${finding.severity}, confidence ${finding.confidence}${repeats ? ', repeat' : ''}`
    if (points) lines.push({ points: -points, reason: `${label} (${detail})` })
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

const costOf = ({ severity, confidence }: Finding): number => SEVERITY_POINTS[severity] * confidence
