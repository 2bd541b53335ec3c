import type { Callout, Detail, Range } from '../html/data.ts'
import { readable } from '../html/readable.ts'
import type { TimelineEntry } from '../timeline.ts'
import { formatCount } from '../units.ts'
import { button, h } from './dom.ts'
import { hitsIn, isSearched } from './search.ts'

/** How much of a long stretch with nothing marked in it is shown at first. */
const SHOWN_LENGTHS: Record<TimelineEntry['kind'], number> = {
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

/** A stretch of an entry's text: the evidence of a finding, a hit of the search, or the words of a callout. */
interface Marked extends Range {
  kind: 'evidence' | 'hint' | 'hit' | Callout['kind']
  finding?: number
}

export function entryView(
  entry: TimelineEntry,
  signals: Detail['signals'],
  callouts: Callout[],
): HTMLElement {
  const { text, moved } = readable(entry)
  const captions = new Map<string, Marked['kind']>(callouts.map(({ caption, kind }) => [caption, kind]))
  const given: Marked[] = callouts.flatMap(({ range, kind }) => (range ? { ...range, kind } : []))
  for (const mark of entry.marks.toSorted((a, b) => a.start - b.start)) {
    const { pattern, isHint } = signals[mark.finding] ?? {}
    const kind = isHint ? 'hint' : 'evidence'
    captions.set(`${isHint ? 'hint of ' : ''}${pattern}${mark.note ? `: ${mark.note}` : ''}`, kind)
    given.push({ ...mark, kind })
  }
  const ranges = [
    ...given.map((range) => ({ ...range, start: moved(range.start), end: moved(range.end) })),
    ...(isSearched(entry) ? hitsIn(text) : []).map((hit): Marked => ({ ...hit, kind: 'hit' })),
  ]
  const classes = ['entry', entry.kind, ...callouts.map(({ kind }) => kind)]
  return h(
    'div',
    { class: classes.join(' '), tabindex: callouts.length > 0 && -1 },
    h('div', { class: 'kind' }, entry.kind, entry.aside && h('span', {}, entry.aside)),
    h(
      'div',
      { class: 'said' },
      foldable(text, SHOWN_LENGTHS[entry.kind], ranges),
      Array.from(captions, ([caption, kind]) => h('p', { class: `caption ${kind}` }, caption)),
    ),
  )
}

/** A text and its Fold button. Folded, it shows the start and the marked parts; open, it scrolls. */
function foldable(text: string, shownLength: number, ranges: Marked[]): HTMLElement[] {
  const box = h('div', { class: 'text' })
  const close = button({ class: 'link refold', hidden: true }, 'Fold', () => {
    draw(false)
    box.querySelector('button')?.focus()
  })
  function open(from: number): void {
    draw(true)
    box.focus({ preventScroll: true })
    // Scroll to the gap that the reader expanded.
    const next = [...box.children].find((piece) => Number((piece as HTMLElement).dataset.start) >= from)
    if (from && next) box.scrollTop = (next as HTMLElement).offsetTop - box.clientHeight / 3
  }
  function draw(isOpen: boolean): void {
    const pieces = piecesOf(text, ranges).flatMap(({ start, end, covering }): (Node | string)[] => {
      const piece = text.slice(start, end)
      if (covering.length) return [highlighted(piece, covering)]
      if (isOpen) return [h('span', { 'data-start': start }, piece)]
      const [head, tail] = [start ? CONTEXT_LENGTH : shownLength, end < text.length ? CONTEXT_LENGTH : 0]
      return folded(piece, head, tail, () => open(start))
    })
    box.replaceChildren(...(text ? pieces : ['(nothing)']))
    box.classList.toggle('open', isOpen)
    if (isOpen) box.tabIndex = 0
    else box.removeAttribute('tabindex')
    close.hidden = !isOpen
  }
  draw(false)
  return [box, close]
}

/** The text is cut wherever a range starts or ends, as ranges may overlap. */
function piecesOf(text: string, ranges: Marked[]): (Range & { covering: Marked[] })[] {
  const cuts = [...new Set([0, text.length, ...ranges.flatMap(({ start, end }) => [start, end])])].sort(
    (a, b) => a - b,
  )
  return cuts.slice(1).map((end, index) => {
    const start = cuts[index] ?? 0
    return { start, end, covering: ranges.filter((range) => range.start <= start && range.end >= end) }
  })
}

function highlighted(text: string, ranges: Marked[]): HTMLElement {
  const kinds = new Set(ranges.map(({ kind }) => kind))
  if (kinds.has('evidence')) kinds.delete('hint')
  const findings = ranges.flatMap(({ finding }) => finding ?? []).join(' ')
  return h(
    'mark',
    { class: [...kinds].join(' '), tabindex: -1, 'data-findings': findings || undefined },
    text,
  )
}

function folded(text: string, headLength: number, tailLength: number, open: () => void): (Node | string)[] {
  const lines = Math.max(SHOWN_LINES, Math.round(headLength / 40))
  const head = text
    .slice(0, headLength)
    .split('\n', lines)
    .join('\n')
    .replace(/[\ud800-\udbff]$/, '')
  const tail = tailLength ? text.slice(-tailLength).replace(/^[\udc00-\udfff]/, '') : ''
  const hidden = text.length - head.length - tail.length
  if (hidden < CONTEXT_LENGTH) return [text]
  return [head, button({ class: 'fold' }, `${formatCount(hidden)} more characters`, open), tail]
}
