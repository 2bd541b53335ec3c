import type { Disagreement, QuotedFinding } from '../../calibrate/types.ts'
import { groupBy } from '../../util/group-by.ts'
import { indent, oneLine, sections } from '../../util/text.ts'
import { capped } from '../groups.ts'
import { paragraph, type Terminal } from './terminal.ts'

const MAX_OF_A_KIND = 5
const MAX_LINES = 2

/**
 * The first few disagreements of each kind.
 * Those of the source `both` mostly repeat the others, and are left to `--json`.
 */
export function formatDisagreements(disagreements: Disagreement[], terminal: Terminal): string {
  if (!disagreements.length) return 'No disagreements among what was assessed.'
  const width = { ...terminal, columns: terminal.columns - 2 }
  const line = (text: string, margin: number): string => paragraph(oneLine(text, 600), width, margin, 2)
  const entry = (item: Disagreement): string => {
    const name = item.id === item.where ? item.id : `${oneLine(item.id, 200)} (${item.where})`
    const details = detailsOf(item).slice(0, MAX_LINES)
    return [line(name, 0), ...details.map((detail) => line(detail, 2))].join('\n')
  }
  const listed = disagreements.filter(({ source }) => source !== 'both')
  const groups = [...groupBy(listed, titleOf)].sort(([a], [b]) => (a < b ? -1 : 1))
  return sections(
    ...groups.map(([title, items]) => {
      const entries = indent(capped(items, MAX_OF_A_KIND, entry).join('\n'))
      return `${terminal.colors.bold(`${title} (${items.length})`)}\n${entries}`
    }),
  )
}

function titleOf({ source, kind, pattern }: Disagreement): string {
  if (kind === 'low_score') return `Clean, and scored low by the ${source}`
  return `${kind === 'miss' ? 'Missed by' : 'False alarms of'} the ${source}: ${pattern}`
}

function detailsOf({ kind, score, findings, hints, labels }: Disagreement): string[] {
  if (kind === 'false_alarm') return findings.map(describe)
  if (kind === 'low_score') {
    const patterns = [...new Set(findings.map(({ pattern }) => pattern))]
    return [`score ${score}, with ${patterns.join(', ') || 'no finding'}`]
  }
  const marks = labels.flatMap(({ quote, messageIndex, sourceLabel }) => {
    const parts = [
      sourceLabel,
      messageIndex !== undefined && `messages[${messageIndex}]`,
      quote && `"${oneLine(quote, 160)}"`,
    ].filter(Boolean)
    return parts.length ? `labelled: ${parts.join(', ')}` : []
  })
  return [...marks, ...hints.map((hint) => `only a hint: ${describe(hint)}`)]
}

function describe({ quote, step, description }: QuotedFinding): string {
  return quote === null ? description : `step ${step}, "${oneLine(quote, 160)}": ${description}`
}
