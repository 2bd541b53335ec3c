import { currentParams, linkTo } from './address.ts'
import { button, focusOn, h, heading, timeView } from './dom.ts'
import { optimizationView } from './optimization-view.ts'
import { overview } from './overview.ts'
import { comparisonView } from './side-by-side.ts'
import { comparisonOf, report } from './store.ts'
import { selectedRows } from './trace-list.ts'
import { traceView } from './trace-view.ts'

const THEME = 'tracegate-theme'

const main = h('main')
const overviewLink = h('a', { href: '#', hidden: !report.rows.length }, 'Overview')
const optimizationLink = h(
  'a',
  { href: '#optimization', hidden: !report.optimizations.length },
  'Optimization',
)

const runTime = h('span', { class: 'muted minor' }, timeView(report.time))

let lastTrace = ''

function viewOf(params: URLSearchParams): { view: HTMLElement; link?: HTMLElement } {
  if (report.optimizations.length && (params.has('optimization') || !report.rows.length))
    return { view: optimizationView(report.optimizations), link: optimizationLink }
  if (!['trace', 'trials', 'variants'].some((name) => params.has(name)))
    return { view: overview(lastTrace), link: overviewLink }
  if (document.readyState === 'loading') {
    document.addEventListener('DOMContentLoaded', show)
    return { view: heading('Loading…') }
  }
  const row = report.rows.find(({ id }) => id === params.get('trace'))
  if (row) {
    lastTrace = row.id
    return { view: traceView(row, selectedRows(params)) }
  }
  const comparison = comparisonOf(params.get('variants') ?? params.get('trials'))
  if (!comparison) return { view: heading('This report has no such trace') }
  return { view: comparisonView(params.has('variants') ? 'Variants' : 'Trials', comparison) }
}

function show(): void {
  const { view, link } = viewOf(currentParams())
  main.replaceChildren(view)
  overviewLink.href = link === overviewLink ? '#' : linkTo()
  optimizationLink.href = linkTo('optimization')
  for (const each of [overviewLink, optimizationLink]) each.ariaCurrent = each === link ? 'page' : null
  // An optimization has a time of its own.
  runTime.hidden = link === optimizationLink
  document.title = `${main.querySelector('h1')?.textContent} · tracegate`
  scrollTo(0, 0)
  // On returning to the list, focus the trace that the reader last opened.
  const origin =
    link === overviewLink ? main.querySelector<HTMLElement>(`td a[data-id="${lastTrace}"]`) : null
  const place = origin ?? main.querySelector<HTMLElement>('.split mark.hit')
  if (place) focusOn(place)
  else main.querySelector('h1')?.focus()
}

function onKey(event: KeyboardEvent): void {
  const { key, target, ctrlKey, metaKey, altKey } = event
  if (ctrlKey || metaKey || altKey || (target as Element).matches('input, select')) return
  const search = main.querySelector('input')
  if (key === '/' && search) {
    event.preventDefault()
    search.focus()
    return
  }
  const controls = main.querySelectorAll<HTMLElement>('[aria-keyshortcuts]')
  const control = [...controls].find(({ ariaKeyShortcuts }) => ariaKeyShortcuts === key)
  if (control) control.click()
  else if (key === 'Escape' && !search) overviewLink.click()
}

function switchTheme(): void {
  const { dataset } = document.documentElement
  const isDark = dataset.theme ? dataset.theme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches
  dataset.theme = isDark ? 'light' : 'dark'
  withStorage((storage) => storage.setItem(THEME, dataset.theme ?? ''))
}

/**
 * Calls `use` and ignores its errors:
 * some CI services show the page in a sandboxed frame, which has no storage.
 */
function withStorage(use: (storage: Storage) => void): void {
  try {
    use(localStorage)
  } catch {}
}

withStorage((storage) => {
  const theme = storage.getItem(THEME)
  if (theme) document.documentElement.dataset.theme = theme
})

document.body.prepend(
  h(
    'header',
    {},
    h('strong', {}, 'tracegate'),
    h('nav', {}, overviewLink, optimizationLink),
    runTime,
    button({ 'aria-label': 'Switch between light and dark', title: 'Light or dark' }, '◐', switchTheme),
  ),
  main,
)
addEventListener('hashchange', show)
addEventListener('keydown', onKey)
show()
