import type { Run } from '../trace/view.ts'
import type { Opinion } from './judge/opinion.ts'
import { isBuiltIn, isSure } from './patterns.ts'
import { beyondRules } from './rules/index.ts'
import { type Analysis, type DecidedBy, type Finding, type RuleSignal, SEVERITIES } from './types.ts'

interface Entry {
  finding: Finding
  isFinding: boolean
}

/** Sorts the rules' signals and the judge's findings into `findings`, `hints` and `advisory`. */
export function decide(
  decidedBy: DecidedBy,
  signals: RuleSignal[],
  { findings: judged, dismissals, analysis }: Opinion,
): Pick<Analysis, 'findings' | 'hints' | 'advisory'> {
  const byRules = signals.map((signal): Entry => {
    const { kind, ...finding } = signal
    const dismissed = decidedBy !== 'rules' && dismissals.get(signal)
    return { finding: dismissed ? { ...finding, dismissed } : finding, isFinding: kind !== 'lead' }
  })
  const byJudge = judged.map(
    (finding): Entry => ({ finding, isFinding: isSure(finding, Boolean(analysis?.rulings)) }),
  )
  const standing = byRules.filter(({ finding }) => !finding.dismissed)
  const once = withoutRepeats(decidedBy === 'judge' ? byJudge : [...standing, ...byJudge])
  // The user's own patterns count whatever `decidedBy` says.
  const counted = new Set(
    decidedBy === 'rules'
      ? [...byRules, ...byJudge.filter(({ finding }) => !isBuiltIn(finding.pattern))]
      : once,
  )
  const rest = [...new Set([...once, ...byRules])].filter(
    (entry) => !counted.has(entry) && (decidedBy !== 'both' || entry.finding.dismissed),
  )
  const only = (entries: Iterable<Entry>, areFindings: boolean): Finding[] =>
    [...entries].flatMap(({ finding, isFinding }) => (isFinding === areFindings ? finding : []))
  return { findings: only(counted, true), hints: only(counted, false), advisory: only(rest, true) }
}

/** Removes duplicates and keeps the stronger entry. The judge may repeat a rule's signal, or its own ruling. */
function withoutRepeats(entries: Entry[]): Entry[] {
  const rank = ({ finding, isFinding }: Entry): number =>
    isFinding ? 2 + SEVERITIES.indexOf(finding.severity) : Number(finding.source === 'judge')
  const kept: Finding[] = []
  const judged: Finding[] = []
  return entries
    .toSorted((a, b) => rank(b) - rank(a))
    .filter(({ finding }) => {
      const isJudged = finding.source === 'judge'
      if ((isJudged ? kept : judged).some((other) => isSameFault(finding, other))) return false
      if (isJudged) judged.push(finding)
      return kept.push(finding)
    })
}

function isSameFault(a: Finding, b: Finding): boolean {
  const quotes = ({ evidence }: Finding, other: Finding): boolean => {
    const fault = other.evidence.at(-1)
    return evidence.some(
      ({ step, quote }) =>
        step === fault?.step && (fault.quote.includes(quote) || quote.includes(fault.quote)),
    )
  }
  return a.pattern === b.pattern && (quotes(a, b) || quotes(b, a))
}

/** The built-in patterns that could not be checked under this `decidedBy`, each with the reason. */
export function unassessedBy(decidedBy: DecidedBy, run: Run, opinion: Opinion): Record<string, string> {
  if (decidedBy === 'rules' || !opinion.analysis || !run.steps.length) return beyondRules(run)
  return decidedBy === 'judge' && opinion.thinkingWithheld
    ? { incomplete_reasoning: "the judge refused to read the agent's thinking" }
    : {}
}
