import { sum } from '../../stats/basic.ts'
import { h, svg } from './dom.ts'

const MARGIN = { top: 10, right: 10, bottom: 22, left: 52 }
const MAX_LABELS = 10

type Format = (value: number) => string

interface Frame {
  root: SVGElement
  x(place: number): number
  y(value: number): number
  /** The width of one place. */
  slot: number
}

/** Axes and grid lines, with their scales. `places` label the x axis, and the y axis runs from 0 to `top`. */
export function frame(
  label: string,
  [width, height]: [number, number],
  places: string[],
  top: number,
  format: Format,
): Frame {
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

/** The names of a chart's series, by their classes. */
export function legend(names: Record<string, string>): HTMLElement {
  const items = Object.entries(names).map(([style, name]) => h('span', { class: style }, name))
  return h('div', { class: 'legend' }, items)
}

/** A round number at or above `value`, whose half is round too. */
function roundedUp(value: number): number {
  const unit = 10 ** Math.floor(Math.log10(Math.max(value, 2)))
  return ([2, 3, 4, 6, 8].find((times) => times * unit >= value) ?? 10) * unit
}

/** A bar for each step, stacked from its parts. */
export function stepChart(label: string, steps: number[][], format: Format): SVGElement {
  const totals = steps.map((parts) => sum(parts))
  const top = roundedUp(totals.reduce((most, total) => Math.max(most, total), 0))
  const places = steps.map((_, index) => String(index + 1))
  const range = `from ${format(totals[0] ?? 0)} to ${format(totals.at(-1) ?? 0)}`
  const { root, x, y, slot } = frame(`${label}, ${range}`, [320, 130], places, top, format)
  const width = Math.min(28, slot * 0.75)
  for (const [index, parts] of steps.entries()) {
    let base = 0
    for (const [series, part] of parts.entries()) {
      const box = { x: x(index) - width / 2, y: y(base + part), width, height: y(base) - y(base + part) }
      const tip = svg('title', {}, `Step ${index + 1}: ${format(part)}`)
      root.append(svg('rect', { class: `series-${series}`, ...box }, tip))
      base += part
    }
  }
  return root
}
