import { type AnalysisOptions, hasRubric, isJudged, scorersOf } from '../analysis/options.ts'
import type { ScorerContext } from '../analysis/scorers/types.ts'
import type { Analysis, Finding } from '../analysis/types.ts'
import type { VolatileValues } from '../gateway/compare/volatile.ts'
import type { Redactor } from '../trace/redact.ts'
import { type Run, viewRun } from '../trace/view.ts'

// The user's own checks see real values: secrets that were detected (not listed in `redact`), and this run's volatile
// values. Otherwise a leak check could never fail, and ids would not match `state`. The rules, the judge and stored
// data see the redacted trace.

/** Converts between recorded values and the current run's. */
export interface Lens {
  redactor: Redactor
  volatile?: VolatileValues
}

const changesAnything = ({ redactor, volatile }: Lens): boolean =>
  redactor.found.length > 0 || Boolean(volatile?.translates)

const shownBy = <T>({ redactor, volatile }: Lens, value: T): T =>
  redactor.withFound(volatile?.toCurrent(value) ?? value)

const storedBy = <T>({ redactor, volatile }: Lens, value: T): T =>
  redactor.value(volatile?.toRecorded(value) ?? value)

const asStored = new WeakMap<Finding, Finding>()

/** A finding with its placeholders, which is what `ignore` is matched against. */
export const concealed = (finding: Finding): Finding => asStored.get(finding) ?? finding

function revealedAnalysis(analysis: Analysis, lens: Lens): Analysis {
  const shown = shownBy(lens, analysis)
  for (const list of ['findings', 'hints'] as const)
    for (const [index, finding] of analysis[list].entries())
      asStored.set(shown[list][index] as Finding, finding)
  return shown
}

/** A trace as the user's checks get it. Its `events` are still the snapshot's. */
export function revealed<Trace extends Run>(trace: Trace, lens: Lens): Trace {
  if (!changesAnything(lens)) return trace
  const { events } = trace
  const analysis = 'analysis' in trace && { analysis: revealedAnalysis(trace.analysis as Analysis, lens) }
  return { ...trace, ...viewRun(shownBy(lens, events)), ...analysis, events }
}

/** The same options, with patterns and scorers that get the revealed trace. */
export function seeingRevealed<Options extends AnalysisOptions & { expected?: unknown }>(
  options: Options,
  lens: Lens,
): Options {
  if (!changesAnything(lens)) return options
  const contextFor = ({ trace }: ScorerContext): ScorerContext => ({
    trace: revealed(trace, lens),
    expected: lens.redactor.listedOnly.value(options.expected),
  })
  return {
    ...options,
    patterns: options.patterns?.map((pattern) =>
      hasRubric(pattern)
        ? pattern
        : { ...pattern, detect: (run: Run) => storedBy(lens, pattern.detect(revealed(run, lens))) },
    ),
    scorers: scorersOf(options).map((scorer) =>
      isJudged(scorer)
        ? scorer
        : {
            ...scorer,
            score: (context: ScorerContext) => scorer.score(contextFor(context)),
            explain: (context: ScorerContext) => storedBy(lens, scorer.explain?.(contextFor(context))),
          },
    ),
  }
}
