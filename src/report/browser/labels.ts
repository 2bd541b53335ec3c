import { tally } from '../groups.ts'
import type { Row } from '../html/data.ts'
import type { Tone } from '../table.ts'
import { type Child, h } from './dom.ts'
import { trialsOf } from './store.ts'

const TONES = { passed: 'good', failed: 'bad', error: 'warning' } as const

export const badge = (text: string, tone: Tone): HTMLElement => h('span', { class: `badge ${tone}` }, text)

/** How its test went, or for a trace without a test, how the run ended. */
export const resultOf = ({ result, status = '' }: Row): string => result ?? status

export function resultBadge(row: Row): HTMLElement {
  return badge(
    resultOf(row),
    row.result ? TONES[row.result] : row.status === 'completed' ? 'neutral' : 'warning',
  )
}

export function patternChips({ patterns }: Row): Child[] {
  return tally(patterns).map(([name, count]) =>
    h('span', { class: 'chip' }, count > 1 ? `${name} ×${count}` : name),
  )
}

export const titleOf = ({ name, taskId, trial }: Row): string =>
  trialsOf(taskId).length ? `${name} (trial ${trial})` : name

export const traceLink = ({ id }: Row): string => `#trace=${id}`
