import type { DiffLine } from '../html/data.ts'
import { h, muted } from './dom.ts'

/** The hunks of a prompt's diff, with the changed words coloured. */
export function diffView(hunks: DiffLine[][] = []): HTMLElement {
  const lines = hunks.flatMap((hunk, index) => [
    index > 0 && h('div', { class: 'muted' }, '  …'),
    ...hunk.map(({ sign, pieces }) =>
      h(
        'div',
        { class: 'words', 'data-sign': sign },
        pieces.map(({ text, isChanged }) => (isChanged ? h(sign === '+' ? 'ins' : 'del', {}, text) : text)),
      ),
    ),
  ])
  return lines.length ? h('pre', { class: 'diff' }, lines) : muted('No change.')
}
