import { PATTERN_NAMES } from '../../analysis/patterns.ts'
import type {
  Area,
  Calibration,
  JudgeAccount,
  Rate,
  RatesByOutcome,
  SourceAccuracy,
} from '../../calibrate/types.ts'
import { groupBy } from '../../util/group-by.ts'
import { oneLine, plural, sections } from '../../util/text.ts'
import { firstOf } from '../groups.ts'
import { formatPercent, formatSpend, NONE } from '../units.ts'
import { THINKING_WITHHELD } from './analysis.ts'
import { formatDisagreements } from './disagreements.ts'
import { formatTable } from './table.ts'
import { paragraph, type Terminal } from './terminal.ts'

const MAX_FAILURES = 3
const TITLES: Record<string, string> = { rules: 'Rules', judge: 'Judge', both: 'Rules and judge' }

export function formatCalibration(calibration: Calibration, terminal: Terminal): string {
  const { traces, threshold, judge, sources, disagreements } = calibration
  const skipped = traces.unlabelled ? ` Left out ${traces.unlabelled} with no labels.` : ''
  const heading = [
    `${plural(traces.labelled, 'labelled trace')}, ${traces.clean} clean.${skipped} Ranges are 95% intervals.`,
    ...(judge ? judgeLines(judge) : []),
  ]
  return sections(
    heading.map((line) => paragraph(line, terminal, 0, 2)).join('\n'),
    ...Object.entries(sources).map(([source, accuracy]) =>
      sections(terminal.colors.bold(TITLES[source]), formatSource(accuracy, threshold, terminal)),
    ),
    formatDisagreements(disagreements, terminal),
  )
}

function judgeLines(judge: JudgeAccount): string[] {
  const { model, stored, fresh, thinkingWithheld, droppedFindings, failures, spent } = judge
  const causes = [...groupBy(failures, ({ error }) => error)].map(([error, [first, ...rest]]) => {
    const others = rest.length ? ` and ${rest.length} more` : ''
    return `No verdict on ${oneLine(first?.id ?? '', 200)}${others}: ${oneLine(error, 600)}`
  })
  return [
    `Judge "${oneLine(model, 100)}": ${plural(fresh, 'new verdict')}, ${stored} from snapshots. Spent ${formatSpend({ ...spent, usd: spent.usd ?? undefined })}.`,
    ...(thinkingWithheld ? [`${THINKING_WITHHELD}: ${plural(thinkingWithheld, 'trace')}.`] : []),
    ...(droppedFindings
      ? [`Dropped ${plural(droppedFindings, 'finding')} of the judge's, whose quote is not in the trace.`]
      : []),
    ...firstOf(causes, MAX_FAILURES),
  ]
}

function formatSource(
  { patterns, cleanBelowThreshold, outcomes }: SourceAccuracy,
  threshold: number,
  terminal: Terminal,
): string {
  const rows = Object.entries(patterns).map(([name, { recall, falseAlarms, unassessed, leftOut }]) => ({
    cells: [
      name,
      formatRate(recall),
      formatRate(falseAlarms),
      String(unassessed.positives + unassessed.negatives),
      String(leftOut),
    ],
  }))
  const header = ['Pattern', 'Recall', 'False alarms', 'Unassessed', 'Left out']
  return sections(
    rows.length > 0 && formatTable({ header, rows }, terminal),
    cleanBelowThreshold.total > 0 &&
      paragraph(
        `Clean traces that score below ${threshold}: ${formatRate(cleanBelowThreshold)}`,
        terminal,
        2,
      ),
    outcomes ? formatOutcomes(outcomes, terminal) : undefined,
  )
}

function formatOutcomes({ successes, failures, auroc }: RatesByOutcome, terminal: Terminal): string {
  const row = (name: string, ...rates: Rate[]): { cells: string[] } => ({
    cells: [name, ...rates.map(formatRate)],
  })
  const rows = [
    row('any finding', successes.anyFinding, failures.anyFinding),
    row('a high or critical one', successes.severeFinding, failures.severeFinding),
    ...PATTERN_NAMES.map((name) => row(name, successes.patterns[name], failures.patterns[name])),
  ]
  const header = ['Traces with', `Successes (${successes.traces})`, `Failures (${failures.traces})`]
  return sections(
    formatTable({ header, rows }, terminal),
    auroc
      ? paragraph(
          `AUROC of the score ${formatArea(auroc.score)}, of length alone ${formatArea(auroc.length)}`,
          terminal,
          2,
        )
      : undefined,
  )
}

function formatRate({ count, total, rate, low, high }: Rate): string {
  if (rate === null || low === null || high === null) return NONE
  return `${count}/${total} ${formatPercent(rate)} (${Math.round(low * 100)}–${formatPercent(high)})`
}

const formatArea = ({ value, low, high }: Area): string =>
  `${value.toFixed(2)} (${low.toFixed(2)}–${high.toFixed(2)})`
