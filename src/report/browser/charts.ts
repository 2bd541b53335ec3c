import { h, svg } from './dom.ts'

const MARGIN = { top: 10, right: 10, bottom: 22, left: 52 }
const MAX_LABELS = 10

interface FrameOptions {
  label: string
  width: number
  height: number
  /** The labels of the positions along the x axis. */
  places: string[]
  top: number
  format(value: number): string
}

interface Frame {
  root: SVGElement
  x(place: number): number
  y(value: number): number
  /** The width of one place. */
  slot: number
}

/** Axes and grid lines, with the scales that go with them. */
export function frame({ label, width, height, places, top, format }: FrameOptions): Frame {
  const slot = (width - MARGIN.left - MARGIN.right) / places.length
  const x = (place: number): number => MARGIN.left + slot * (place + 0.5)
  const y = (value: number): number => MARGIN.top + (height - MARGIN.top - MARGIN.bottom) * (1 - value / top)
  const every = Math.ceil(places.length / MAX_LABELS)
  const root = svg(
    'svg',
    { viewBox: `0 0 ${width} ${height}`, role: 'img', 'aria-label': label },
    [0, top / 2, top].flatMap((value) => [
      svg('line', { class: 'grid', x1: MARGIN.left, x2: width - MARGIN.right, y1: y(value), y2: y(value) }),
      svg('text', { x: MARGIN.left - 6, y: y(value) + 4, 'text-anchor': 'end' }, format(value)),
    ]),
    places.map(
      (name, place) =>
        place % every === 0 && svg('text', { x: x(place), y: height - 6, 'text-anchor': 'middle' }, name),
    ),
  )
  return { root, x, y, slot }
}

export function legend(items: [name: string, style: string][]): HTMLElement {
  return h(
    'div',
    { class: 'legend' },
    items.map(([name, style]) => h('span', { class: style }, name)),
  )
}

/** A round number at or above `value`, whose half is round too. */
function roundedUp(value: number): number {
  const unit = 10 ** Math.floor(Math.log10(Math.max(value, 2)))
  return ([2, 3, 4, 6, 8].find((times) => times * unit >= value) ?? 10) * unit
}

/** A bar for each step, stacked from its parts. */
export function stepChart(label: string, steps: number[][], format: (value: number) => string): SVGElement {
  const totals = steps.map((parts) => parts.reduce((total, part) => total + part, 0))
  const top = roundedUp(totals.reduce((most, total) => Math.max(most, total), 0))
  const places = steps.map((_, index) => String(index + 1))
  const range = `from ${format(totals[0] ?? 0)} to ${format(totals.at(-1) ?? 0)}`
  const { root, x, y, slot } = frame({
    label: `${label}, ${range}`,
    width: 320,
    height: 130,
    places,
    top,
    format,
  })
  const width = Math.min(28, slot * 0.75)
  for (const [index, parts] of steps.entries()) {
    let base = 0
    for (const [series, part] of parts.entries()) {
      const box = { x: x(index) - width / 2, y: y(base + part), width, height: y(base) - y(base + part) }
      root.append(
        svg(
          'rect',
          { class: `series-${series}`, ...box },
          svg('title', {}, `Step ${index + 1}: ${format(part)}`),
        ),
      )
      base += part
    }
  }
  return root
}
