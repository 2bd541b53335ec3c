// Commands that read snapshots don't load eval files, so a snapshot stores the options that affected its score.
import { analyzeOffline } from '../analysis/analyze.ts'
import { matchesOfIgnore } from '../analysis/ignore.ts'
import type { AnalysisOptions, CustomPattern, Ignore } from '../analysis/options.ts'
import { type Analysis, DECIDERS, SEVERITIES, type Trace } from '../analysis/types.ts'
import { eventsNamed, type Scoring, type TraceEvent } from '../trace/events.ts'
import type { Run } from '../trace/view.ts'
import { digest } from '../util/digest.ts'

type StoredPattern = NonNullable<Scoring['patterns']>[number]

/** How a test scored a recording. It is newer than the snapshot's `scoring`, which only `-u` refreshes. */
export interface Scored extends Scoring {
  /** See `recordingId`. */
  recording: string
  /** The snapshot's verdicts that counted. */
  verdicts: string[]
}

export const storedScoring = ({ events }: Run): Scoring | undefined =>
  eventsNamed(events, 'outcome')[0]?.data.scoring

const nameOf = ({ data: { question } }: TraceEvent<'judge'>): string =>
  `${question.kind} ${question.name ?? ''}`

/** An id for a recording, made from the parts that replay does not change. */
export function recordingId({ events, steps }: Run): string {
  const end = events.findIndex(({ name }) => name === 'trace.end')
  const start = eventsNamed(events, 'trace.start')[0]?.data
  const times = events.slice(0, end).map(({ ts }) => ts)
  return digest(
    JSON.stringify([
      start?.eval,
      start?.task,
      start?.variant,
      start?.trial,
      times,
      steps.map(({ text }) => text),
    ]),
  )
}

export function scoredBy(trace: Trace, scoring: Scoring | undefined): Scored {
  return {
    ...scoring,
    recording: recordingId(trace),
    verdicts: eventsNamed(trace.events, 'judge').map(nameOf),
  }
}

/** The verdicts that a run has stored, without those that its test no longer asks for. */
export function verdictsOf({ events }: Run, scored?: Scored): TraceEvent<'judge'>[] {
  return eventsNamed(events, 'judge').filter((event) => scored?.verdicts.includes(nameOf(event)) ?? true)
}

/** Runs the rules, and counts the findings as the run's test did. */
export function analyzeAsScored(run: Run, scoring: Scoring = {}, verdicts = verdictsOf(run)): Analysis {
  const { ignore } = scoring
  const patterns = scoring.patterns?.map(({ matches, rubric = '', ...pattern }): CustomPattern => {
    const base = { ...pattern, severity: SEVERITIES.find((known) => known === pattern.severity) }
    return matches ? { ...base, detect: () => matches } : { ...base, rubric }
  })
  const decidedBy = DECIDERS.find((known) => known === scoring.decidedBy)
  return analyzeOffline(run, { ignore, patterns, decidedBy }, verdicts)
}

/** Keeps only what changed this trace's analysis, so that most snapshots store nothing. */
export function scoringOf(
  trace: Trace,
  { ignore = [], decidedBy = 'both' }: AnalysisOptions,
  patterns: StoredPattern[],
): { scoring?: Scoring; unusedIgnore: Ignore[] } {
  const whole = ignore.length ? analyzeAsScored(trace, { patterns, decidedBy }) : trace.analysis
  const matches = ignore.map((entry) => matchesOfIgnore(entry, whole))
  const ignored = [...new Map(matches.flat().map((entry) => [JSON.stringify(entry), entry])).values()]
  const seen = [...whole.findings, ...whole.hints]
  const found = patterns.filter(({ name }) => seen.some(({ pattern }) => pattern === name))
  const scoring = {
    ...(ignored.length > 0 && { ignore: ignored }),
    ...(found.length > 0 && { patterns: found }),
    ...(decidedBy !== 'both' && verdictsOf(trace).length > 0 && { decidedBy }),
  }
  return {
    scoring: Object.keys(scoring).length ? scoring : undefined,
    unusedIgnore: ignore.filter((_, index) => !matches[index]?.length),
  }
}
