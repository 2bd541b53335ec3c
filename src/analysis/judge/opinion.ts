import type { Run } from '../../trace/view.ts'
import { messageOf, TracegateError } from '../../util/errors.ts'
import { asObject, textOf } from '../../util/json.ts'
import type { CustomPattern } from '../options.ts'
import { locate, type Passage, passagesOf } from '../passages.ts'
import { isGiven } from '../scorers/factory.ts'
import type { Finding, RuleSignal } from '../types.ts'
import {
  type AnalysisVerdict,
  type JudgedFinding,
  keyOf,
  type QuestionAndVerdict,
  RIGHT_ANSWER_LINE,
  type Ruling,
  subjectOf,
  toAnalysisVerdict,
  toPatternVerdict,
  toScorerVerdict,
} from './verdicts.ts'

/** Everything that the judge said about a run, with its quotes checked against the trace. */
export interface Opinion {
  analysis?: AnalysisVerdict
  /** The judge's own findings, followed by the rules' signals that it upheld. */
  findings: Finding[]
  dismissals: Map<RuleSignal, Finding['dismissed']>
  dropped: number
  /** The rubric patterns that it looked for. */
  patterns: string[]
  /** The rubric scorers' results. */
  scores: [name: string, score: number][]
  reasons?: Record<string, string>
  /** The judge was given `expected`, and finds that the run does not meet it. */
  wrongAnswer?: boolean
  /** True if any verdict was given without the agent's thinking. */
  thinkingWithheld: boolean
}

export function opinionOf(
  run: Run,
  answers: QuestionAndVerdict[],
  custom: CustomPattern[],
  signals: RuleSignal[],
): Opinion {
  const thinkingWithheld = answers.some(({ verdict }) => asObject(verdict).thinkingWithheld === true)
  const opinion: Opinion = {
    findings: [],
    dismissals: new Map(),
    dropped: 0,
    patterns: [],
    scores: [],
    thinkingWithheld,
  }
  const claims: JudgedFinding[] = []
  for (const { question, verdict } of answers) {
    const { kind, name = '' } = question
    if (kind === 'analysis') {
      opinion.analysis = stored(toAnalysisVerdict, verdict)
      claims.push(...opinion.analysis.findings)
      opinion.wrongAnswer =
        isGiven(question.expected) && opinion.analysis.scores.goalAdherence < RIGHT_ANSWER_LINE
    } else if (kind === 'scorer') {
      const { score, reason } = stored(toScorerVerdict, verdict)
      opinion.scores.push([name, score])
      if (reason) opinion.reasons = { ...opinion.reasons, [name]: reason }
    } else {
      const pattern = custom.find((candidate) => candidate.name === name)
      opinion.patterns.push(name)
      for (const claim of stored(toPatternVerdict, verdict).findings) {
        const severity = pattern ? (pattern.severity ?? 'medium') : claim.severity
        const suggestion = pattern?.suggestion ?? claim.suggestion
        claims.push({ ...claim, pattern: name, severity, suggestion })
      }
    }
  }

  // The agent didn't write the assistant messages in `history`, so findings may not quote them.
  const passages = claims.length ? passagesOf(run).filter(({ role }) => role !== 'assistant') : []
  for (const { quote, step, ...claim } of new Map(claims.map((claim) => [keyOf(claim), claim])).values()) {
    const evidence = locate(passages, quote, step)
    if (evidence) opinion.findings.push({ ...claim, source: 'judge', evidence: [evidence] })
    else opinion.dropped++
  }
  applyRulings(run, opinion.analysis?.rulings ?? [], signals, opinion)
  return opinion
}

function applyRulings(run: Run, rulings: Ruling[], signals: RuleSignal[], opinion: Opinion): void {
  // If two rulings cover the same quote, the one that upholds wins.
  const inOrder = rulings.toSorted((a, b) => Number(a.upheld) - Number(b.upheld))
  const byKey = new Map(inOrder.map((ruling) => [keyOf(ruling), ruling]))
  const sources = rulings.some(({ source }) => source) ? givenIn(run) : []
  for (const signal of signals) {
    const ruling = byKey.get(keyOf(subjectOf(signal)))
    const { kind, ...finding } = signal
    if (ruling?.upheld) {
      const { severity, confidence } = ruling
      opinion.findings.push({ ...finding, severity, confidence, source: 'judge' })
    } else if (ruling && kind !== 'proof') {
      const { reason, source } = ruling
      const evidence = source ? locate(sources, source) : undefined
      if (evidence || !source) opinion.dismissals.set(signal, { reason, ...(evidence && { evidence }) })
    }
  }
}

/** The passages that the agent was given, without those that it wrote. */
function givenIn(run: Run): Passage[] {
  const tools = new Set([...(run.tools ?? []), ...run.steps.flatMap(({ given }) => given?.tools ?? [])])
  return [
    ...passagesOf(run).filter(({ kind }) => kind !== 'thinking' && kind !== 'reply' && kind !== 'call'),
    ...[...tools].map((tool): Passage => ({ kind: 'tools', text: textOf(tool), step: 1 })),
  ]
}

function stored<Verdict>(read: (value: unknown) => Verdict, verdict: unknown): Verdict {
  try {
    return read(verdict)
  } catch (error) {
    throw new TracegateError(
      'input',
      `A stored verdict of the judge is corrupt: ${messageOf(error)}. Restore the trace, or record it again.`,
    )
  }
}
