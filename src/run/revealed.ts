import {
  type AnalysisOptions,
  hasRubric,
  isJudged,
  type ScorerContext,
  scorersOf,
} from '../analysis/options.ts'
import type { Analysis, Finding } from '../analysis/types.ts'
import type { Redactor } from '../trace/redact.ts'
import { type Run, viewRun } from '../trace/view.ts'

// A check for a leak could never fail if it saw only placeholders. So the user's own checks see the secrets that were
// hidden without being listed. The rules, the judge and everything that is stored or printed do not.

const asStored = new WeakMap<Finding, Finding>()

/** A finding with its placeholders, which is what `ignore` is matched against. */
export const concealed = (finding: Finding): Finding => asStored.get(finding) ?? finding

function revealedAnalysis(analysis: Analysis, redactor: Redactor): Analysis {
  const shown = redactor.withFound(analysis)
  for (const list of ['findings', 'hints'] as const)
    for (const [index, finding] of analysis[list].entries())
      asStored.set(shown[list][index] as Finding, finding)
  return shown
}

/** A trace as the user's checks get it. Its `events` are still the snapshot's. */
export function revealed<Trace extends Run>(trace: Trace, redactor: Redactor): Trace {
  if (!redactor.found.length) return trace
  const { events } = trace
  const analysis = 'analysis' in trace && { analysis: revealedAnalysis(trace.analysis as Analysis, redactor) }
  return { ...trace, ...viewRun(redactor.withFound(events)), ...analysis, events }
}

/** The same options, with patterns and scorers that get the revealed trace. */
export function seeingSecrets<Options extends AnalysisOptions & { expected?: unknown }>(
  options: Options,
  redactor: Redactor,
): Options {
  if (!redactor.found.length) return options
  const contextFor = ({ trace }: ScorerContext): ScorerContext => ({
    trace: revealed(trace, redactor),
    expected: redactor.listedOnly.value(options.expected),
  })
  return {
    ...options,
    patterns: options.patterns?.map((pattern) =>
      hasRubric(pattern)
        ? pattern
        : { ...pattern, detect: (run: Run) => redactor.value(pattern.detect(revealed(run, redactor))) },
    ),
    scorers: scorersOf(options).map((scorer) =>
      isJudged(scorer)
        ? scorer
        : {
            ...scorer,
            score: (context: ScorerContext) => scorer.score(contextFor(context)),
            explain: (context: ScorerContext) => redactor.value(scorer.explain?.(contextFor(context))),
          },
    ),
  }
}
