import { tally } from '../groups.ts'
import type { OverviewRow } from '../html/data.ts'
import type { Tone } from '../table.ts'
import { type Child, h } from './dom.ts'

const TONES = { passed: 'good', failed: 'bad', flaky: 'warning', tolerated: 'neutral', error: 'bad' } as const

export const badge = (text: string, tone: Tone): HTMLElement => h('span', { class: `badge ${tone}` }, text)

/** How its test went, or for a trace without a test, how the run ended. */
export const resultOf = ({ result, status = '' }: OverviewRow): string => result ?? status

export function resultBadge(row: OverviewRow): HTMLElement {
  return badge(
    resultOf(row),
    row.result ? TONES[row.result] : row.status === 'completed' ? 'neutral' : 'warning',
  )
}

export function patternChips({ patterns }: OverviewRow): Child[] {
  return tally(patterns).map(([name, count]) =>
    h('span', { class: 'chip' }, count > 1 ? `${name} ×${count}` : name),
  )
}

export const taskName = ({ name, variant }: OverviewRow): string => (variant ? `${name} [${variant}]` : name)

export function titleOf(row: OverviewRow): string {
  if (row.capture) return `${row.name} (capture ${row.capture})`
  return row.taskId && row.trial ? `${taskName(row)} (trial ${row.trial})` : taskName(row)
}
