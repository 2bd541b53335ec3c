import { tally } from '../groups.ts'
import type { OverviewRow } from '../html/data.ts'
import { formatCount, formatMs, formatPoints, formatUsd, NONE } from '../units.ts'
import { currentParams, traceLink } from './address.ts'
import { button, type Child, h, type TableColumn, table, tableRow } from './dom.ts'
import { patternChips, resultBadge, resultOf, titleOf } from './labels.ts'
import { matches, snippetOf, termsOf, withHits } from './search.ts'
import { report } from './store.ts'

const PAGE_LENGTH = 100
const ANY_FINDING = 'any finding'
const URGENCY = ['failed', 'error', 'flaky', 'tolerated', 'passed']
/** More would crowd out the names. A trace's own page has them all. */
const MAX_SCORERS = 3

interface Column extends TableColumn {
  title: string
  /** Its name in the address, if not its title. */
  key?: string
  /** What it sorts by. Rows without a value go last, and a column with none is left out. */
  value(row: OverviewRow): string | number | undefined
  cell(row: OverviewRow): Child | Child[]
}

function figure(
  title: string,
  value: (row: OverviewRow) => number | undefined,
  format = formatCount,
): Column {
  const cell = (row: OverviewRow): string => (value(row) === undefined ? NONE : format(value(row) ?? 0))
  return { title, class: 'number minor', value, cell }
}

const keyOf = ({ key, title }: Column): string => key ?? title

const ALL_COLUMNS: Column[] = [
  {
    title: 'Result',
    class: 'outcome',
    value: ({ result, status }) => (result ? URGENCY.indexOf(result) : status),
    cell: resultBadge,
  },
  {
    title: 'Trace',
    class: 'name',
    value: (row) => `${row.eval} ${titleOf(row)}`,
    cell: (row) => [
      h('a', { href: traceLink(row), 'data-id': row.id }, withHits(titleOf(row))),
      h('div', { class: 'note clipped' }, row.eval ?? row.input),
      row.reason && h('div', { class: 'note clipped', title: row.reason }, withHits(row.reason)),
      snippetOf(row),
    ],
  },
  ...tally(report.rows.flatMap(({ scorers = {} }) => Object.keys(scorers)))
    .slice(0, MAX_SCORERS)
    .map(([name]) => ({
      ...figure(name, (row) => row.scorers?.[name], formatPoints),
      key: `scorer ${name}`,
    })),
  { ...figure('Score', (row) => row.score), class: 'number' },
  { title: 'Patterns', class: 'patterns', value: ({ patterns }) => patterns.length, cell: patternChips },
  figure('Steps', (row) => row.steps),
  figure('Tokens', (row) => row.tokens),
  { ...figure('Cost', (row) => row.usd), cell: ({ usd, tokens }) => (tokens ? formatUsd(usd) : NONE) },
  figure('Time', (row) => row.ms, formatMs),
]
const COLUMNS = ALL_COLUMNS.filter(({ value }) => report.rows.some((row) => value(row) !== undefined))

const FILTERS: { name: string; all: string; valuesOf(row: OverviewRow): string[] }[] = [
  { name: 'result', all: 'All results', valuesOf: (row) => [resultOf(row)] },
  {
    name: 'pattern',
    all: 'All patterns',
    valuesOf: ({ patterns }) => (patterns.length ? [ANY_FINDING, ...new Set(patterns)] : []),
  },
  { name: 'change', all: 'Changed or not', valuesOf: ({ lead }) => (lead?.was ? [lead.kind] : []) },
  { name: 'variant', all: 'All variants', valuesOf: (row) => (row.variant ? [row.variant] : []) },
  { name: 'eval', all: 'All evals', valuesOf: (row) => (row.eval ? [row.eval] : []) },
]

const collator = new Intl.Collator(undefined, { numeric: true })

/** The rows that the overview's address selects, in its order. By default the worst come first. */
export function selectedRows(params: URLSearchParams): OverviewRow[] {
  const terms = termsOf(params)
  const rows = report.rows.filter(
    (row) =>
      FILTERS.every(
        ({ name, valuesOf }) => !params.get(name) || valuesOf(row).includes(params.get(name) ?? ''),
      ) && matches(row, terms),
  )
  const column = COLUMNS.find((own) => keyOf(own) === params.get('sort'))
  const urgencyOf = ({ result = 'passed' }: OverviewRow): number => URGENCY.indexOf(result)
  const scorersOf = ({ scorers = {} }: OverviewRow): number => Math.min(100, ...Object.values(scorers))
  if (!column)
    return rows.sort(
      (a, b) => urgencyOf(a) - urgencyOf(b) || scorersOf(a) - scorersOf(b) || (a.score ?? 0) - (b.score ?? 0),
    )
  const sign = params.get('order') === 'descending' ? -1 : 1
  return rows.sort((rowA, rowB) => {
    const [a, b] = [column.value(rowA), column.value(rowB)]
    if (a === undefined || b === undefined) return Number(a === undefined) - Number(b === undefined)
    return sign * (typeof a === 'number' ? a - Number(b) : collator.compare(a, String(b)))
  })
}

/** Filters and order are kept in the address, so that they can be linked to and survive going back. */
export function traceList(lastTrace: string): HTMLElement {
  const params = currentParams()
  const body = h('tbody')
  const count = h('span', { class: 'muted count', role: 'status' })
  const more = button({ class: 'more' }, 'Show more', () => {
    const before = body.children.length
    update({ rows: String(before + PAGE_LENGTH * 2) })
    body.children[before]?.querySelector('a')?.focus()
  })
  const header = COLUMNS.map((column) => {
    const key = keyOf(column)
    const sort = (): void => {
      const isAscending = params.get('sort') === key && params.get('order') !== 'descending'
      update({ sort: key, order: isAscending ? 'descending' : 'ascending' })
    }
    return { key, class: column.class, title: button({}, column.title, sort) }
  })
  const list = table('Traces', header, body)

  function update(changes: Record<string, string>): void {
    for (const [name, value] of Object.entries({ rows: '', ...changes })) {
      if (value) params.set(name, value)
      else params.delete(name)
    }
    history.replaceState(null, '', `#${params}`)
    draw()
  }

  /** The rows are drawn at least as far as the trace `through`. */
  function draw(through?: string): void {
    const rows = selectedRows(params)
    const pages = Math.floor(rows.findIndex(({ id }) => id === through) / PAGE_LENGTH) + 1
    const shown = rows.slice(0, Math.max(pages * PAGE_LENGTH, Number(params.get('rows')) || PAGE_LENGTH))
    const cellsOf = (row: OverviewRow): (Child | Child[])[] => COLUMNS.map(({ cell }) => cell(row))
    const lines = shown.map((row) => tableRow(COLUMNS, cellsOf(row)))
    const nothing = h('tr', {}, h('td', { colspan: COLUMNS.length, class: 'empty' }, 'No trace matches.'))
    body.replaceChildren(...(lines.length ? lines : [nothing]))
    count.textContent = `${formatCount(rows.length)} of ${formatCount(report.rows.length)}`
    more.hidden = shown.length === rows.length
    for (const [index, cell] of list.querySelectorAll('th').entries())
      cell.ariaSort = header[index]?.key === params.get('sort') ? (params.get('order') ?? 'ascending') : null
  }

  const search = h('input', {
    type: 'search',
    name: 'search',
    placeholder: 'Search the traces ( / )',
    'aria-label': 'Search',
  })
  const selects = FILTERS.flatMap(({ name, all, valuesOf }) => {
    const options = tally(report.rows.flatMap(valuesOf)).map(([value, times]) =>
      h('option', { value }, `${value} (${times})`),
    )
    return options.length
      ? h('select', { name, 'aria-label': name }, h('option', { value: '' }, all), options)
      : []
  })
  for (const control of [search, ...selects]) {
    control.value = params.get(control.name) ?? ''
    control.addEventListener('input', () => update({ [control.name]: control.value }))
  }
  draw(lastTrace)
  // A search needs the traces, which come last in the file.
  if (document.readyState === 'loading') document.addEventListener('DOMContentLoaded', () => draw())
  return h('div', {}, h('div', { class: 'filters' }, search, selects, count), list, more)
}
