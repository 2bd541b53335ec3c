import { analyzeOffline } from '../analysis/analyze.ts'
import { locate, passagesOf } from '../analysis/passages.ts'
import type { Analysis, Finding } from '../analysis/types.ts'
import type { TraceEvent } from '../trace/events.ts'
import type { Redactor } from '../trace/redact.ts'
import type { Run } from '../trace/view.ts'

/**
 * Scores `original`, but describes each finding with text from its redacted copy, `hidden`.
 * Scoring the copy would miss an invented address, and blame a placeholder for breaking a schema.
 * Redacting the original's descriptions is not enough, because they may quote part of a secret.
 */
export function redactedAnalysis(
  original: Run,
  hidden: Run,
  redactor: Redactor,
  verdicts: TraceEvent<'judge'>[],
): Analysis {
  const shown = analyzeOffline(hidden, {}, verdicts)
  if (!redactor.placeholders.numbers.size) return shown
  const real = analyzeOffline(original, {}, redactor.restore(verdicts))
  const passages = passagesOf(hidden)
  const keyOf = ({ pattern, evidence }: Finding): string =>
    JSON.stringify([pattern, evidence.map(({ step, quote }) => [step, redactor.text(quote)])])
  const worded = new Map([...shown.findings, ...shown.hints].map((finding) => [keyOf(finding), finding]))

  function reworded(finding: Finding): Finding {
    const { description, suggestion, evidence } = worded.get(keyOf(finding)) ?? {
      description: 'The details hold a redacted value.',
      suggestion: redactor.text(finding.suggestion),
      evidence: finding.evidence.map(({ step, sourceIndex, quote }) => ({
        step,
        sourceIndex,
        quote: locate(passages, redactor.text(quote))?.quote ?? '[REDACTED]',
      })),
    }
    return { ...finding, description, suggestion, evidence }
  }
  const findings = real.findings.map(reworded)
  const updated = (texts: string[], field: 'description' | 'suggestion'): string[] => {
    const others = texts.filter((text) => !shown.findings.some((finding) => finding[field] === text))
    return [...new Set([...others, ...findings.map((finding) => finding[field])])].filter(Boolean)
  }
  return {
    ...shown,
    score: real.score,
    breakdown: redactor.value(real.breakdown),
    unassessed: redactor.value(real.unassessed),
    findings,
    hints: real.hints.map(reworded),
    weaknesses: updated(shown.weaknesses, 'description'),
    recommendations: updated(shown.recommendations, 'suggestion'),
  }
}
