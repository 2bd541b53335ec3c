import type { Detail } from '../html/data.ts'
import type { Entry, Mark } from '../timeline.ts'
import { formatCount, formatMs } from '../units.ts'
import { button, type Child, h } from './dom.ts'

/** How much of a long stretch with no evidence in it is shown at first. */
const SHOWN_LENGTHS: Record<Entry['kind'], number> = {
  prompt: 240,
  tools: 240,
  history: 400,
  user: 1200,
  asked: 600,
  thinking: 800,
  reply: 2000,
  call: 600,
  result: 400,
  error: 400,
}
const SHOWN_LINES = 8
const CONTEXT_LENGTH = 160

export function timelineView({ entries, signals, steps }: Detail): HTMLElement {
  let step = 0
  const items = entries.flatMap((entry) => {
    const { modelMs: ms, agent, isAside } = steps[entry.step - 1] ?? {}
    const view = entryView(entry, signals)
    if (entry.kind === 'user' || entry.kind === 'history' || (entry.kind === 'prompt' && !agent)) return view
    if (isAside) view.classList.add('beside')
    if (entry.step <= step) return view
    step = entry.step
    return [
      h(
        'h3',
        { class: isAside ? 'step beside' : 'step', 'data-step': step },
        `Step ${step}`,
        agent && h('span', { class: 'agent' }, agent),
        ms !== undefined && h('span', {}, formatMs(ms)),
      ),
      view,
    ]
  })
  return h('div', { class: 'timeline' }, items)
}

function entryView(entry: Entry, signals: Detail['signals']): HTMLElement {
  const captions = new Map<string, HTMLElement>()
  for (const { finding, note } of entry.marks.toSorted((a, b) => a.start - b.start)) {
    const { pattern, isHint } = signals[finding] ?? {}
    const text = `${isHint ? 'hint of ' : ''}${pattern}${note ? `: ${note}` : ''}`
    captions.set(text, h('p', { class: isHint ? 'caption hint' : 'caption' }, text))
  }
  return h(
    'div',
    { class: `entry ${entry.kind}` },
    h('div', { class: 'kind' }, entry.kind, entry.aside && h('span', {}, entry.aside)),
    h(
      'div',
      { class: 'said' },
      h('div', { class: 'text' }, entry.text ? pieces(entry, signals) : '(nothing)'),
      [...captions.values()],
    ),
  )
}

/** The text, cut wherever a mark starts or ends, as marks may overlap. */
function pieces({ text, marks, kind }: Entry, signals: Detail['signals']): Child[] {
  const cuts = [...new Set([0, text.length, ...marks.flatMap(({ start, end }) => [start, end])])].sort(
    (a, b) => a - b,
  )
  return cuts.slice(1).flatMap((end, index) => {
    const start = cuts[index] ?? 0
    const covering = marks.filter((mark) => mark.start <= start && mark.end >= end)
    const piece = text.slice(start, end)
    if (covering.length) return highlighted(piece, covering, signals)
    return folded(piece, start ? CONTEXT_LENGTH : SHOWN_LENGTHS[kind], end < text.length ? CONTEXT_LENGTH : 0)
  })
}

function highlighted(text: string, marks: Mark[], signals: Detail['signals']): HTMLElement {
  const findings = marks.map(({ finding }) => finding)
  const isHint = findings.every((finding) => signals[finding]?.isHint)
  return h('mark', { class: isHint && 'hint', tabindex: -1, 'data-findings': findings.join(' ') }, text)
}

function folded(text: string, headLength: number, tailLength: number): Child[] {
  const lines = Math.max(SHOWN_LINES, Math.round(headLength / 40))
  const head = text
    .slice(0, headLength)
    .split('\n', lines)
    .join('\n')
    .replace(/[\ud800-\udbff]$/, '')
  const tail = tailLength ? text.slice(-tailLength).replace(/^[\udc00-\udfff]/, '') : ''
  const hidden = text.slice(head.length, text.length - tail.length)
  if (hidden.length < CONTEXT_LENGTH) return [text]
  const unfold = button({ class: 'fold' }, `${formatCount(hidden.length)} more characters`, () => {
    const rest = h('span', { tabindex: -1 }, hidden)
    unfold.replaceWith(rest)
    rest.focus({ preventScroll: true })
  })
  return [head, unfold, tail]
}
