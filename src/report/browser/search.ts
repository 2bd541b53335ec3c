import { escapeRegExp } from '../../util/text.ts'
import type { OverviewRow } from '../html/data.ts'
import type { TimelineEntry } from '../timeline.ts'
import { currentParams } from './address.ts'
import { type Child, h } from './dom.ts'
import { titleOf } from './labels.ts'
import { detailOf } from './store.ts'

const LEAD_LENGTH = 30
const SNIPPET_LENGTH = 160

/** The prompt and the list of tools are the same in every trace, so they would match all or none. */
export const isSearched = ({ kind }: TimelineEntry): boolean => kind !== 'prompt' && kind !== 'tools'

/** Words, or phrases in quotes. A trace must hold them all. */
export function termsOf(params: URLSearchParams): string[] {
  const query = (params.get('search') ?? '').toLowerCase()
  return Array.from(query.matchAll(/"([^"]+)"?|[^\s"]+/g), ([word, phrase]) => phrase ?? word)
}

const contents = new Map<OverviewRow, string>()

/**
 * A trace's searchable text, read on first use.
 * Empty while the page loads, since the traces come last in the file.
 */
function contentOf(row: OverviewRow): string {
  if (document.readyState === 'loading') return ''
  let content = contents.get(row)
  if (content === undefined) {
    const texts = detailOf(row).entries.flatMap((entry) => (isSearched(entry) ? entry.text : []))
    content = texts.join('\n').toLowerCase()
    contents.set(row, content)
  }
  return content
}

const labelOf = (row: OverviewRow): string =>
  [titleOf(row), row.eval, row.reason, ...row.patterns].join('\n').toLowerCase()

export function matches(row: OverviewRow, terms: string[]): boolean {
  return terms.every((term) => labelOf(row).includes(term) || contentOf(row).includes(term))
}

/** Where the current search's terms stand in a text. */
export function hitsIn(text: string, limit: number): { start: number; end: number }[] {
  const terms = termsOf(currentParams()).sort((a, b) => b.length - a.length)
  const hits: { start: number; end: number }[] = []
  if (!terms.length) return hits
  for (const { index, 0: hit } of text.matchAll(new RegExp(terms.map(escapeRegExp).join('|'), 'giu')))
    if (hits.push({ start: index, end: index + hit.length }) >= limit) break
  return hits
}

export function withHits(text: string): Child[] {
  let done = 0
  const pieces = hitsIn(text, 20).flatMap(({ start, end }) => {
    const before = text.slice(done, start)
    done = end
    return [before, h('mark', { class: 'hit' }, text.slice(start, end))]
  })
  return [...pieces, text.slice(done)]
}

/** The place in a trace that shows why it matches, unless its name does. */
export function snippetOf(row: OverviewRow): Child {
  const term = termsOf(currentParams()).find((own) => !labelOf(row).includes(own))
  if (!term) return undefined
  const entry = detailOf(row).entries.find((own) => isSearched(own) && own.text.toLowerCase().includes(term))
  if (!entry) return undefined
  const start = Math.max(0, entry.text.toLowerCase().indexOf(term) - LEAD_LENGTH)
  const text = entry.text
    .slice(start, start + SNIPPET_LENGTH)
    .replace(/^[\udc00-\udfff]|[\ud800-\udbff]$/g, '')
  return h(
    'div',
    { class: 'note clipped snippet' },
    `step ${entry.step} ${entry.kind}: ${start ? '…' : ''}`,
    withHits(text),
  )
}
