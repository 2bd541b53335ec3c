import { analyzeOffline } from '../analysis/analyze.ts'
import type { DecidedBy } from '../analysis/types.ts'
import { sum } from '../stats/basic.ts'
import type { Run } from '../trace/view.ts'
import { TracegateError } from '../util/errors.ts'
import { plural } from '../util/text.ts'
import { accuracyOf, type Sample } from './accuracy.ts'
import { disagreementsOf } from './disagreements.ts'
import { labelledRuns } from './labelled-runs.ts'
import type { Calibration, JudgeAccount } from './types.ts'
import type { Judged, JudgeSettings, Verdicts } from './verdicts.ts'

export interface CalibrationOptions {
  labelsFile: string | undefined
  /** A clean trace that scores below this would fail its eval. */
  threshold: number
  judge: JudgeSettings | undefined
  /** Takes the secrets out of a run. */
  hideIn(run: Run): Run
}

/** Compares what each source finds in the traces of `files` with their labels. */
export async function calibrationOf(files: string[], options: CalibrationOptions): Promise<Calibration> {
  const { threshold, judge, hideIn } = options
  const byRules: Sample[] = []
  // Read every label before judging, so that a mistake in the labels is found before any money is spent.
  const toJudge: Run[] = []
  let unlabelled = 0
  for await (const { run, where, labels } of labelledRuns(files, options.labelsFile, hideIn)) {
    if (!labels) {
      unlabelled++
      continue
    }
    byRules.push({ id: run.id, where, labels, length: messagesIn(run), analysis: analyzeOffline(run) })
    if (judge) toJudge.push(run)
  }
  if (!byRules.length)
    throw new TracegateError(
      'input',
      `Read ${plural(unlabelled, 'trace')}, and found no labels. Add a field such as "labels": ["hallucination"] to each trace, with [] for a clean one. Or list the labels by id in a file, and pass --labels FILE.`,
    )

  const sources: [DecidedBy, Sample[]][] = [['rules', byRules]]
  let account: JudgeAccount | null = null
  if (judge) {
    const { verdictsOn } = await import('./verdicts.ts')
    const verdicts = verdictsOn(toJudge, judge)
    const results = await Promise.all(verdicts.results)
    const withVerdicts = (decidedBy: DecidedBy): Sample[] =>
      results.map((result, index) => ({
        ...(byRules[index] as Sample),
        analysis:
          'verdict' in result
            ? analyzeOffline(toJudge[index] as Run, { decidedBy }, [result.verdict])
            : undefined,
      }))
    const byJudge = withVerdicts('judge')
    sources.push(['judge', byJudge], ['both', withVerdicts('both')])
    account = accountOf(verdicts, results, byJudge)
  }

  const clean = byRules.filter(({ labels }) => labels.isClean).length
  return {
    traces: { labelled: byRules.length, unlabelled, clean },
    threshold,
    judge: account,
    sources: Object.fromEntries(sources.map(([source, samples]) => [source, accuracyOf(samples, threshold)])),
    disagreements: sources.flatMap(([source, samples]) => disagreementsOf(source, samples, threshold)),
  }
}

function messagesIn({ prompt, userMessages, steps, toolCalls }: Run): number {
  const results = toolCalls.filter(({ output }) => output !== undefined)
  return (prompt ? 1 : 0) + userMessages.length + steps.length + results.length
}

function accountOf({ model, spent }: Verdicts, results: Judged[], samples: Sample[]): JudgeAccount {
  const count = (source: string): number =>
    results.filter((result) => 'verdict' in result && result.source === source).length
  return {
    model,
    stored: count('snapshot'),
    cached: count('cache'),
    fresh: count('model'),
    thinkingWithheld: samples.filter(({ analysis }) => analysis?.thinkingWithheld).length,
    droppedFindings: sum(samples.map(({ analysis }) => analysis?.droppedFindings ?? 0)),
    failures: samples.flatMap(({ id, where }, index) => {
      const result = results[index]
      return result && 'error' in result ? { id, where, error: result.error } : []
    }),
    spent: { ...spent, usd: spent.usd ?? null },
  }
}
