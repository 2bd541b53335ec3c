import type { Detail, OverviewRow, ShownFailure } from '../html/data.ts'
import { type Child, h } from './dom.ts'

/** The failures, and then a trace's other messages. */
export function messageViews({ result }: OverviewRow, { failures, messages }: Detail): HTMLElement[] {
  return [
    ...failures.map((failure) =>
      failureView(failure, result === 'tolerated' || result === 'flaky' ? 'neutral' : 'bad'),
    ),
    ...messages.map((message) => h('div', { class: 'message warning' }, message)),
  ]
}

function failureView({ lines, diff, place, code }: ShownFailure, tone: string): HTMLElement {
  const diffLines = diff
    ?.split('\n')
    .map((line) => h(line[0] === '+' ? 'ins' : line[0] === '-' ? 'del' : 'div', {}, line || ' '))
  return h(
    'div',
    { class: `failure ${tone}` },
    h(
      'div',
      { class: 'message', tabindex: 0 },
      lines.flatMap(lineView),
      diffLines && h('div', { class: 'diff' }, diffLines),
    ),
    place && h('div', { class: 'place' }, h('strong', {}, place), code && h('code', {}, code)),
  )
}

function lineView({ text, mark, note }: ShownFailure['lines'][number], index: number): Child[] {
  const lineBreak = index > 0 && '\n'
  if (!mark) return [lineBreak, text]
  const [start, end] = mark
  return [
    lineBreak,
    text.slice(0, start),
    h('u', {}, text.slice(start, end)),
    text.slice(end),
    note && h('em', {}, ` ← ${note}`),
  ]
}
