import { DIAGNOSTIC_NAMES } from '../../../analysis/diagnostics.ts'
import { printable } from '../../../util/text.ts'
import { cannotCheck, checkName, type MatcherResult, traceOf } from './received.ts'

export function toHaveDiagnostic(received: unknown, name?: string): MatcherResult {
  const { diagnostics, unassessed } = traceOf('toHaveDiagnostic', received).analysis
  if (name !== undefined) {
    checkName('toHaveDiagnostic', 'diagnostic', name, DIAGNOSTIC_NAMES)
    if (unassessed[name]) throw cannotCheck(`toHaveDiagnostic('${name}')`, unassessed[name])
  }
  const matches = diagnostics.filter((diagnostic) => diagnostic.name === (name ?? diagnostic.name))
  const message = (): string => {
    if (!matches.length) return `Expected ${name ?? 'a diagnostic'}, found none`
    const lines = matches.map((diagnostic) => `  ${diagnostic.name}: ${diagnostic.description}`)
    const remedies = new Set(matches.map(({ remedy }) => `Remedy: ${remedy}`))
    return printable(
      `Expected no ${name ?? 'diagnostic'}, found ${matches.length}\n\n${lines.join('\n')}\n\n${[...remedies].join('\n')}`,
    )
  }
  return { pass: matches.length > 0, message }
}
