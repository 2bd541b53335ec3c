import { type Finding, SEVERITIES, type Severity, type Trace } from '../../../analysis/types.ts'
import { formatFinding } from '../../../report/terminal/analysis.ts'
import { checkOptions, is } from '../../../util/options.ts'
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
  const { findings, patterns, unassessed, unscored, basis } = trace.analysis
  if (name !== undefined) {
    checkName('toHavePattern', 'pattern', name, patterns)
    if (unassessed[name]) throw cannotCheck(`toHavePattern('${name}')`, unassessed[name])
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
  const message = (): string => {
    if (worst)
      return `Expected no ${what}, found ${matches.length} (${gradeOf(worst, !name)})\n\n${formatFindings(trace, matches, false)}`
    const others = findings.map((finding) => gradeOf(finding, true)).join('; ')
    return `Expected ${name ?? 'a failure pattern'}, found none (${basis})${others && `\n\nOther findings: ${others}`}`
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
  return [...shown, ...(more ? [`And ${more} more.`] : [])].join('\n\n')
}
