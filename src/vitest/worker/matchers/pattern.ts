import { falseAlarmLine } from '../../../analysis/ignore.ts'
import { type Finding, SEVERITIES, type Severity, type Trace } from '../../../analysis/types.ts'
import { fixInEval, whyCutOff, whyUnchecked } from '../../../analysis/unchecked.ts'
import { describeDismissed, formatFinding } from '../../../report/terminal/analysis.ts'
import { concealed } from '../../../run/revealed.ts'
import { checkOptions, is } from '../../../util/options.ts'
import { sections } from '../../../util/text.ts'
import { cannotCheck, checkName, type MatcherResult, traceOf } from './received.ts'

const MAX_FINDINGS_SHOWN = 3

export interface PatternFilter {
  minSeverity?: Severity
  /** From 0 to 1. */
  minConfidence?: number
}

export function toHavePattern(
  received: unknown,
  first?: string | PatternFilter,
  second?: PatternFilter,
): MatcherResult {
  const trace = traceOf('toHavePattern', received)
  const [name, filter = {}] = typeof first === 'object' ? [undefined, first] : [first, second]
  checkOptions('toHavePattern', filter, { minSeverity: is.oneOf(...SEVERITIES), minConfidence: is.fraction })
  const { findings, patterns, unassessed, unscored, advisory, basis } = trace.analysis
  if (name !== undefined) {
    checkName('toHavePattern', 'pattern', name, patterns)
    const fix = unscored ? '' : `. ${fixInEval([name])}`
    if (unassessed[name]) throw cannotCheck(`toHavePattern('${name}')`, unassessed[name] + fix)
  } else if (unscored) throw cannotCheck('toHavePattern', unscored)

  const { minSeverity = 'low', minConfidence = 0 } = filter
  const matches = findings.filter(
    ({ pattern, severity, confidence }) =>
      pattern === (name ?? pattern) &&
      SEVERITIES.indexOf(severity) >= SEVERITIES.indexOf(minSeverity) &&
      confidence >= minConfidence,
  )
  const what = name ?? 'failure pattern'
  const [worst] = matches
  const unchecked = !worst && (name ? whyCutOff(trace) : whyUnchecked(trace))
  if (unchecked) throw cannotCheck('toHavePattern', unchecked)
  const message = (): string => {
    if (worst)
      return `Expected no ${what}, found ${matches.length} (${gradeOf(worst, !name)})\n\n${formatFindings(trace, matches, false)}`
    const others = findings.map((finding) => gradeOf(finding, true)).join('; ')
    const dismissed = advisory.filter(({ pattern, dismissed }) => dismissed && pattern === (name ?? pattern))
    return sections(
      `Expected ${name ?? 'a failure pattern'}, found none (${basis})`,
      dismissed.slice(0, MAX_FINDINGS_SHOWN).map(describeDismissed).join('\n'),
      others && `Other findings: ${others}`,
    )
  }
  return { pass: Boolean(worst), message }
}

function gradeOf({ pattern, severity, confidence }: Finding, named: boolean): string {
  return `${named ? `${pattern}, ` : ''}${severity}, confidence ${confidence}`
}

export function formatFindings(trace: Trace, findings: Finding[], headFirst: boolean): string {
  const shown = findings.slice(0, MAX_FINDINGS_SHOWN).map((finding, index) => {
    const heading = index || headFirst ? `${gradeOf(finding, true)}\n\n` : ''
    return heading + formatFinding(trace, finding)
  })
  const more = findings.length - shown.length
  return sections(...shown, more > 0 && `And ${more} more.`, wayOut(findings))
}

/** The `ignore` line to paste if the findings shown are false alarms. */
export const wayOut = (findings: Finding[]): string =>
  falseAlarmLine(findings.slice(0, MAX_FINDINGS_SHOWN).map(concealed))
