import type { Comparison, Detail, OverviewRow } from '../html/data.ts'
import { formatCost, formatMs, formatPoints } from '../units.ts'
import { linkTo, traceLink } from './address.ts'
import { diffView } from './diff-view.ts'
import { button, card, focusOn, h, heading, muted } from './dom.ts'
import { patternChips, resultBadge, taskName } from './labels.ts'
import { messageViews } from './messages.ts'
import { detailOf, report } from './store.ts'
import { stepViews } from './timeline-view.ts'

type Column = Omit<Comparison['columns'][number], 'row'> & { row: OverviewRow; detail: Detail }

/** A summary line for each run, the edits between them, and the runs in columns, with their steps level. */
export function comparisonView(name: 'Trials' | 'Variants', comparison: Comparison): HTMLElement {
  const { subtitle, edits } = comparison
  const columns = comparison.columns.map((column): Column => {
    const row = report.rows[column.row] as OverviewRow
    const detail = detailOf(row)
    if (column.callout) detail.callouts.push(column.callout)
    return { ...column, row, detail }
  })
  const steps = [...new Set([0, ...columns.flatMap(({ detail }) => detail.entries.map(({ step }) => step))])]
  steps.sort((a, b) => a - b)
  const grid = h('div', { class: 'trials', tabindex: 0, role: 'region', 'aria-label': name })
  grid.style.setProperty('--rows', String(steps.length * 2 + 2))
  grid.style.setProperty('--columns', String(columns.length))
  const lines = columns.map((column, index) => {
    const view = grid.appendChild(columnView(column, steps, edits.length > 0))
    if (index) view.style.gridColumn = String(index + 1)
    const go = (): void => focusOn(view.querySelector('.entry.differs') ?? view.querySelector('a'))
    const says = h('span', { class: 'note' }, column.says)
    return h('li', {}, button({ class: 'link' }, column.title, go), resultBadge(column.row), says)
  })
  const { row } = columns[0] as Column
  return h(
    'div',
    { class: 'wide' },
    h('div', { class: 'muted' }, row.eval),
    heading(name === 'Trials' ? taskName(row) : row.name),
    muted(subtitle),
    h('ul', { class: 'runs' }, lines),
    edits.map(({ title, diff }) => card(title, diffView(report.diffs[diff]))),
    grid,
  )
}

function columnView(
  { row, title, detail, tally }: Column,
  steps: number[],
  showsPrompt: boolean,
): HTMLElement {
  const figures = [
    ...Object.entries(row.scorers ?? {}).map(([name, value]) => `${name} ${formatPoints(value)}`),
    row.score !== undefined && `score ${formatPoints(row.score)}`,
    row.tokens !== undefined && formatCost(row.usd),
    row.ms !== undefined && formatMs(row.ms),
    detail.facts.find(([label]) => label === 'Model')?.[1],
  ]
  const views = stepViews(detail)
  const isCall = (view: HTMLElement): boolean => view.matches('.call')
  const isShown = (view: HTMLElement): boolean => showsPrompt || !view.matches('.prompt:not(:has(mark))')
  return h(
    'section',
    { class: 'card' },
    h(
      'div',
      {},
      h(
        'div',
        { class: 'title' },
        h('h2', { class: 'clipped' }, h('a', { href: traceLink(row) }, title)),
        resultBadge(row),
      ),
      h(
        'p',
        { class: 'note' },
        figures.flatMap((figure) => (figure ? figure.replaceAll(' ', '\u00a0') : [])).join(' · '),
      ),
      tally &&
        h(
          'p',
          { class: 'note' },
          h('a', { href: linkTo('trials', row.taskId) }, tally),
          `. This is trial ${row.trial}.`,
        ),
      patternChips(row),
    ),
    h('div', {}, messageViews(row, detail)),
    // Each step takes two grid rows, split at its calls or reply, so that those align across columns too.
    steps.flatMap((step) => {
      const own = views.get(step)?.filter(isShown) ?? []
      for (const view of own) if (view.matches('.step')) view.dataset.run = title
      const action = own.findIndex((view) => view.matches(own.some(isCall) ? '.call' : '.reply'))
      const cut = action < 0 ? own.length : action
      return [own.slice(0, cut), own.slice(cut)].map((part) => h('div', { class: 'timeline' }, part))
    }),
  )
}
