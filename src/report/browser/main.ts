import { button, h, heading } from './dom.ts'
import { optimizationView } from './optimization-view.ts'
import { overview } from './overview.ts'
import { trialsView, variantsView } from './side-by-side.ts'
import { report, trialsOf, variantsOf } from './store.ts'
import { selectedRows } from './trace-list.ts'
import { traceView } from './trace-view.ts'

const main = h('main')
const overviewLink = h('a', { href: '#', hidden: !report.rows.length }, 'Overview')
const optimizationLink = h(
  'a',
  { href: '#optimization', hidden: !report.optimizations.length },
  'Optimization',
)

/** The overview's filters and order, which outlast a visit to a trace. */
let listParams = new URLSearchParams()
let lastTrace = ''

function viewOf(params: URLSearchParams): { view: HTMLElement; link?: HTMLElement } {
  if (report.optimizations.length && (params.has('optimization') || !report.rows.length))
    return { view: optimizationView(report.optimizations), link: optimizationLink }
  if (!['trace', 'trials', 'variants'].some((name) => params.has(name))) {
    listParams = params
    return { view: overview(params), link: overviewLink }
  }
  if (document.readyState === 'loading') {
    document.addEventListener('DOMContentLoaded', show)
    return { view: heading('Loading…') }
  }
  const row = report.rows.find(({ id }) => id === params.get('trace'))
  if (row) {
    lastTrace = row.id
    return { view: traceView(row, selectedRows(listParams)) }
  }
  const variants = variantsOf(params.get('variants') ?? undefined)
  if (variants.length) return { view: variantsView(variants) }
  const trials = trialsOf(params.get('trials') ?? undefined)
  return { view: trials.length ? trialsView(trials) : heading('This report has no such trace') }
}

function show(): void {
  const { view, link } = viewOf(new URLSearchParams(location.hash.slice(1)))
  main.replaceChildren(view)
  overviewLink.hash = link === overviewLink ? '' : String(listParams)
  for (const each of [overviewLink, optimizationLink]) each.ariaCurrent = each === link ? 'page' : null
  document.title = `${main.querySelector('h1')?.textContent} · tracegate`
  scrollTo(0, 0)
  // Coming back to the list, the reader is where they left it.
  const origin =
    link === overviewLink ? main.querySelector<HTMLElement>(`td a[href="#trace=${lastTrace}"]`) : null
  ;(origin ?? main.querySelector('h1'))?.focus()
}

function onKey(event: KeyboardEvent): void {
  const { key, target, ctrlKey, metaKey, altKey } = event
  if (ctrlKey || metaKey || altKey || (target as Element).matches('input, select')) return
  const search = main.querySelector('input')
  if (key === '/' && search) {
    event.preventDefault()
    search.focus()
  } else if (key === 'Escape' && !search) overviewLink.click()
  else if (key === 'j' || key === 'k')
    main.querySelector<HTMLElement>(`[aria-keyshortcuts="${key}"]`)?.click()
}

function switchTheme(): void {
  const { dataset } = document.documentElement
  const isDark = dataset.theme ? dataset.theme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches
  dataset.theme = isDark ? 'light' : 'dark'
}

const time = new Date(report.time).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'short' })
document.body.prepend(
  h(
    'header',
    {},
    h('strong', {}, 'tracegate'),
    h('nav', {}, overviewLink, optimizationLink),
    h('span', { class: 'muted minor' }, time),
    button({ 'aria-label': 'Switch between light and dark', title: 'Light or dark' }, '◐', switchTheme),
  ),
  main,
)
addEventListener('hashchange', show)
addEventListener('keydown', onKey)
show()
