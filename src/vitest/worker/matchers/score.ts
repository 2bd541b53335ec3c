import type { Trace } from '../../../analysis/types.ts'
import { whyUnchecked } from '../../../analysis/unchecked.ts'
import { formatScore } from '../../../report/terminal/analysis.ts'
import { checkOptions, is } from '../../../util/options.ts'
import { sections } from '../../../util/text.ts'
import { formatFindings, wayOut } from './pattern.ts'
import { cannotCheck, type MatcherResult, traceOf } from './received.ts'

export function toScoreAtLeast(received: unknown, threshold: number): MatcherResult {
  const trace = traceOf('toScoreAtLeast', received)
  checkOptions('toScoreAtLeast', { threshold }, { threshold: is.score }, ['threshold'])
  if (trace.analysis.unscored) throw cannotCheck('toScoreAtLeast', trace.analysis.unscored)
  const pass = trace.analysis.score >= threshold
  const unchecked = pass && whyUnchecked(trace)
  if (unchecked) throw cannotCheck('toScoreAtLeast', unchecked)
  return { pass, message: () => scoreMessage(trace, `${pass ? 'below' : 'of at least'} ${threshold}`) }
}

export function scoreMessage(trace: Trace, wanted: string): string {
  const { analysis } = trace
  return sections(
    `Expected a score ${wanted}, got ${analysis.score}`,
    formatScore(analysis),
    formatFindings(trace, analysis.findings, true) || wayOut(analysis.hints),
  )
}
