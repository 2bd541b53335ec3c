import { mean } from '../../stats/basic.ts'
import type { Detail, OverviewRow } from '../html/data.ts'
import { formatCost, formatMs, formatPoints } from '../units.ts'
import { linkTo, traceLink } from './address.ts'
import { type FirstDifference, firstDifference, placeOf } from './difference.ts'
import { button, type Child, focusOn, h, heading } from './dom.ts'
import type { Callout } from './entry-view.ts'
import { patternChips, resultBadge, scorerTexts, taskName } from './labels.ts'
import { messageViews } from './messages.ts'
import { detailOf } from './store.ts'
import { stepViews } from './timeline-view.ts'

interface Column {
  row: OverviewRow
  title: string
  detail: Detail
  note?: Child
}

function tallyOf(trials: OverviewRow[]): string {
  const passes = trials.filter(({ result }) => result === 'passed').length
  return trials[0]?.result ? `${passes} of ${trials.length} trials passed` : `${trials.length} trials`
}

export function trialsView(trials: OverviewRow[]): HTMLElement {
  const first = trials[0] as OverviewRow
  const score = formatPoints(mean(trials.map((trial) => trial.score ?? 0)))
  const columns = trials.map((row) => ({ row, title: `Trial ${row.trial}`, detail: detailOf(row) }))
  // A trial that passed shows what should have happened.
  const reference = columns.find(({ row }) => row.result === 'passed')
  return page(
    first,
    taskName(first),
    `${tallyOf(trials)}, mean score ${score}.`,
    comparison('Trials', columns, reference),
  )
}

/** A task's variants side by side. Each shows its first failed trial, or else its first trial. */
export function variantsView(variants: OverviewRow[][]): HTMLElement {
  const columns = variants.map((trials): Column => {
    const row = (trials.find(({ result }) => result !== 'passed') ?? trials[0]) as OverviewRow
    const link = h('a', { href: linkTo('trials', row.taskId) }, tallyOf(trials))
    const note =
      trials.length > 1 &&
      h('p', { class: 'note' }, link, row.trial !== undefined && `. This is trial ${row.trial}.`)
    return { row, title: row.variant ?? '', detail: detailOf(row), note }
  })
  const first = columns[0]?.row as OverviewRow
  return page(first, first.name, `${variants.length} variants.`, comparison('Variants', columns))
}

function page(first: OverviewRow, title: string, subtitle: string, body: HTMLElement[]): HTMLElement {
  return h(
    'div',
    { class: 'wide' },
    h('div', { class: 'crumbs' }, h('span', { class: 'muted' }, first.eval)),
    heading(title),
    h('p', { class: 'muted' }, subtitle),
    body,
  )
}

/** A summary line for each run, and then the runs in columns, with their steps aligned. */
function comparison(name: string, columns: Column[], given?: Column): HTMLElement[] {
  const traced = columns.filter(({ detail }) => detail.steps.length)
  const reference = given ?? traced[0]
  const differences = new Map(
    traced.map((column) => [column, reference && firstDifference(column.detail, reference.detail)]),
  )
  const earliest = traced.toSorted((a, b) => rankOf(differences.get(a)) - rankOf(differences.get(b)))[0]
  const steps = [...new Set([0, ...columns.flatMap(({ detail }) => detail.entries.map(({ step }) => step))])]
  const showsPrompt = new Set(traced.map(({ detail }) => detail.prompt)).size > 1

  const parts = columns.map((column) => {
    const other = column === reference ? earliest : reference
    const difference = differences.get(column === reference ? (earliest as Column) : column)
    const callouts = new Map<number, Callout>()
    if (difference && other) {
      const { index, range } = placeOf(difference, column.detail, other.detail)
      callouts.set(index, { kind: 'differs', caption: `First difference from ${other.title}`, range })
    }
    const view = columnView(
      column,
      steps.sort((a, b) => a - b),
      callouts,
      showsPrompt,
    )
    const go = (): void => focusOn(view.querySelector('.entry.differs') ?? view.querySelector('a'))
    const says =
      column === reference
        ? 'the others are compared with it'
        : difference
          ? `first differs at step ${difference.step}`
          : differences.has(column)
            ? 'the same steps'
            : 'no trace'
    return {
      view,
      line: h(
        'li',
        {},
        button({ class: 'link' }, column.title, go),
        resultBadge(column.row),
        h('span', { class: 'note' }, says),
      ),
    }
  })
  const grid = h(
    'div',
    { class: 'trials', tabindex: 0, role: 'region', 'aria-label': name },
    parts.map(({ view }) => view),
  )
  grid.style.setProperty('--rows', String(steps.length * 2 + 2))
  return [
    h(
      'ul',
      { class: 'runs' },
      parts.map(({ line }) => line),
    ),
    grid,
  ]
}

const rankOf = (difference: FirstDifference | undefined): number =>
  difference ? difference.step * 10 + difference.aspect : Number.MAX_SAFE_INTEGER

function columnView(
  { row, title, detail, note }: Column,
  steps: number[],
  callouts: Map<number, Callout>,
  showsPrompt: boolean,
): HTMLElement {
  const figures = [
    ...scorerTexts(row),
    row.score !== undefined && `score ${formatPoints(row.score)}`,
    row.tokens !== undefined && formatCost(row.usd),
    row.ms !== undefined && formatMs(row.ms),
    detail.facts.find(([label]) => label === 'Model')?.[1],
  ]
  const views = stepViews(detail, callouts)
  const isCall = (view: HTMLElement): boolean => view.matches('.call')
  const isShown = (view: HTMLElement): boolean => showsPrompt || !view.matches('.prompt:not(:has(mark))')
  return h(
    'section',
    { class: 'card' },
    h(
      'div',
      {},
      h('div', { class: 'title' }, h('h2', {}, h('a', { href: traceLink(row) }, title)), resultBadge(row)),
      h(
        'p',
        { class: 'note' },
        figures.flatMap((figure) => (figure ? figure.replaceAll(' ', '\u00a0') : [])).join(' · '),
      ),
      note,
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
