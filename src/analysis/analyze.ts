import type { TraceEvent } from '../trace/events.ts'
import type { Run } from '../trace/view.ts'
import { toJson } from '../util/json.ts'
import { detectCustom, isIgnored, runScorer } from './custom.ts'
import { decide, unassessedBy } from './decided-by.ts'
import { diagnose } from './diagnostics.ts'
import { opinionOf } from './judge/opinion.ts'
import type { QuestionAndVerdict } from './judge/verdicts.ts'
import { type AnalysisOptions, checkAnalysisOptions, hasRubric, isJudged, scorersOf } from './options.ts'
import { PATTERN_NAMES } from './patterns.ts'
import { applyRules } from './rules/index.ts'
import { scoreLines, totalOf } from './score.ts'
import { checkExpected } from './scorers/factory.ts'
import { type Analysis, type AskJudge, type Finding, type Question, SEVERITIES } from './types.ts'
import { OF_ABSENCE, unassessedByUnread, whyUnscored } from './unread.ts'

const BASES = { rules: 'rules only', judge: 'judge only', both: 'rules and judge' } as const

/** Runs the rules and applies a snapshot's stored verdicts. Calls no model and no scorer. */
export function analyzeOffline(
  run: Run,
  options: AnalysisOptions = {},
  judged: TraceEvent<'judge'>[] = [],
): Analysis {
  const answers = judged.map(({ data }) => data)
  return assemble(run, options, answers)
}

/** Runs the rules, the judge if there is one, and the user's scorers. */
export async function analyzeRun(run: Run, options: AnalysisOptions, ask?: AskJudge): Promise<Analysis> {
  // Without this, a rubric that no judge reads would pass unnoticed.
  if (!ask) checkAnalysisOptions('The analysis', options, false)
  const analysis = assemble(run, options, ask ? await consult(run, options, ask) : [])
  for (const scorer of scorersOf(options)) {
    if (isJudged(scorer)) continue
    const { score, reason } = await runScorer(scorer, { ...run, analysis }, options.expected)
    if (score !== undefined) analysis.scores[scorer.name] = score
    if (reason) analysis.reasons = { ...analysis.reasons, [scorer.name]: reason }
  }
  return analysis
}

/** A run's score from 0 to 100, by the built-in rules alone. It calls no model. */
export function quickScore(run: Run): number {
  return analyzeOffline(run).score
}

async function consult(run: Run, options: AnalysisOptions, ask: AskJudge): Promise<QuestionAndVerdict[]> {
  const { patterns = [] } = options
  const scorers = scorersOf(options).filter(isJudged)
  for (const scorer of scorers) if (!hasRubric(scorer)) checkExpected(scorer.name, options.expected)
  const expected = options.expected === undefined ? {} : { expected: toJson(options.expected) }
  const questions: Question[] = [
    { kind: 'analysis' },
    ...patterns
      .filter(hasRubric)
      .map(({ name, rubric, severity }) => ({ kind: 'pattern' as const, name, rubric, severity })),
    ...scorers.map((scorer) => ({
      kind: 'scorer' as const,
      name: scorer.name,
      ...(hasRubric(scorer) && { rubric: scorer.rubric }),
    })),
  ]
  const asked = questions.map((question) => ({ ...question, ...expected }))
  const verdicts = await ask(run, asked)
  return asked.map((question, index) => ({ question, verdict: verdicts[index] }))
}

function assemble(run: Run, options: AnalysisOptions, answers: QuestionAndVerdict[]): Analysis {
  const { patterns = [], ignore = [], decidedBy = 'both' } = options
  const signals = applyRules(run)
  const opinion = opinionOf(run, answers, patterns, signals)
  const isKept = (finding: Finding): boolean => !isIgnored(finding, ignore)
  const decided = decide(decidedBy, signals, opinion)
  const unscored = whyUnscored(run)
  const mayBeUnread = ({ pattern }: Finding): boolean => Boolean(unscored) && OF_ABSENCE.includes(pattern)
  const custom = patterns.flatMap((pattern) => (hasRubric(pattern) ? [] : detectCustom(run, pattern)))
  const findings = [...decided.findings.filter((finding) => !mayBeUnread(finding)), ...custom]
    .filter(isKept)
    .sort(worstFirst)
  const hints = [...decided.findings.filter(mayBeUnread), ...decided.hints].filter(isKept).sort(worstFirst)
  const advisory = decided.advisory.filter(isKept).sort(worstFirst)

  const { diagnostics, inputTokens, unmeasured } = diagnose(run, options.diagnostics)
  const names = [...PATTERN_NAMES, ...patterns.map(({ name }) => name)]
  const unassessed = {
    ...unassessedBy(decidedBy, run, opinion),
    ...unmeasured,
    ...unassessedByUnread(run, names, hints),
  }
  for (const { pattern } of findings) delete unassessed[pattern]
  for (const { name } of patterns.filter(hasRubric))
    if (!opinion.patterns.includes(name)) unassessed[name] = 'no judge has read its rubric'
  // If `ignore` drops a whole pattern, it doesn't matter that the pattern went unchecked.
  for (const { pattern, quote } of unscored ? [] : ignore) if (!quote) delete unassessed[pattern]

  const { scores = {}, strengths = [], weaknesses = [], recommendations = [] } = opinion.analysis ?? {}
  const wrongAnswer = decidedBy !== 'rules' && opinion.wrongAnswer
  const subScores: number[] = decidedBy === 'rules' ? [] : Object.values(scores)
  const ceiling = wrongAnswer ? opinion.analysis?.scores.goalAdherence : undefined
  const breakdown = unscored
    ? [{ points: 0, reason: unscored }]
    : scoreLines(run, findings, hints, subScores, ceiling)
  return {
    score: totalOf(breakdown),
    breakdown,
    scores: { ...scores, ...Object.fromEntries(opinion.scores) },
    ...(opinion.reasons && { reasons: opinion.reasons }),
    ...(wrongAnswer && { wrongAnswer }),
    findings,
    hints,
    advisory,
    diagnostics,
    inputTokens,
    strengths,
    weaknesses: distinct([...weaknesses, ...findings.map(({ description }) => description)]),
    recommendations: distinct([...recommendations, ...findings.map(({ suggestion }) => suggestion)]),
    basis: BASES[opinion.analysis ? decidedBy : 'rules'],
    patterns: distinct([...names, ...opinion.patterns]),
    unassessed,
    ...(run.unread && { unread: distinct(run.unread.map(({ what }) => what)) }),
    ...(unscored && { unscored }),
    droppedFindings: opinion.dropped,
    thinkingWithheld: opinion.thinkingWithheld,
  }
}

const distinct = (texts: string[]): string[] => [...new Set(texts)].filter(Boolean)
const worstFirst = (a: Finding, b: Finding): number =>
  SEVERITIES.indexOf(b.severity) - SEVERITIES.indexOf(a.severity) || b.confidence - a.confidence
