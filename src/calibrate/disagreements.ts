import { PATTERN_NAMES, type PatternName } from '../analysis/patterns.ts'
import type { DecidedBy, Finding } from '../analysis/types.ts'
import { assessed, type Sample } from './accuracy.ts'
import type { Disagreement, QuotedFinding } from './types.ts'

/** Where one source and the labels differ, in the order of the traces. */
export function disagreementsOf(source: DecidedBy, samples: Sample[], threshold: number): Disagreement[] {
  return assessed(samples).flatMap(({ id, where, labels, analysis }) => {
    const { score, findings, hints, unassessed } = analysis
    const disagreement = (kind: Disagreement['kind'], pattern: PatternName | null): Disagreement => {
      const isRelevant = (item: { pattern: string }): boolean => !pattern || item.pattern === pattern
      return {
        source,
        kind,
        pattern,
        id,
        where,
        score,
        findings: findings.filter(isRelevant).map(quoted),
        hints: hints.filter(isRelevant).map(quoted),
        labels: labels.present.filter(isRelevant),
      }
    }
    const byPattern = PATTERN_NAMES.filter((name) => !unassessed[name]).flatMap((name) => {
      if (findings.some(({ pattern }) => pattern === name))
        return labels.absent.includes(name) ? disagreement('false_alarm', name) : []
      return labels.present.some(({ pattern }) => pattern === name) ? disagreement('miss', name) : []
    })
    return labels.isClean && score < threshold ? [...byPattern, disagreement('low_score', null)] : byPattern
  })
}

/** A finding with only its last piece of evidence, which is the fault itself. */
function quoted({ pattern, severity, confidence, description, evidence }: Finding): QuotedFinding {
  const { quote = null, step = null } = evidence.at(-1) ?? {}
  return { pattern, severity, confidence, description, quote, step }
}
