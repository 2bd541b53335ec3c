import { escapeRegExp } from '../../util/text.ts'
import type { OverviewRow, Range } from '../html/data.ts'
import { comparable, readable } from '../html/readable.ts'
import type { TimelineEntry } from '../timeline.ts'
import { currentParams } from './address.ts'
import { type Child, h } from './dom.ts'
import { titleOf } from './labels.ts'
import { detailOf } from './store.ts'

const LEAD_LENGTH = 30
const SNIPPET_LENGTH = 160
const MAX_HITS = 20

/** The prompt and the list of tools are the same in every trace, so they would match all or none. */
export const isSearched = ({ kind }: TimelineEntry): boolean => kind !== 'prompt' && kind !== 'tools'

/** Words, or phrases in quotes. A trace must hold them all. */
export function termsOf(params: URLSearchParams): string[] {
  const query = comparable(params.get('search') ?? '').replace(/ +/g, ' ')
  return Array.from(query.matchAll(/"([^"]+)"?|[^\s"]+/g), ([word, phrase]) => phrase ?? word)
}

/** Indenting is slow, and changes nothing that a search finds. */
const textOf = (entry: TimelineEntry): string =>
  entry.text.includes('\\') ? readable(entry).text : entry.text

const contents = new Map<OverviewRow, string>()

/**
 * A trace's searchable text, read on first use.
 * Empty while the page loads, since the traces come last in the file.
 */
function contentOf(row: OverviewRow): string {
  if (document.readyState === 'loading') return ''
  let content = contents.get(row)
  if (content === undefined) {
    const texts = detailOf(row).entries.filter(isSearched).map(textOf)
    content = texts.map((text) => comparable(text).replace(/ {2,}/g, ' ')).join('\n')
    contents.set(row, content)
  }
  return content
}

const labelOf = (row: OverviewRow): string =>
  comparable([titleOf(row), row.eval, row.reason, ...row.patterns].join(' '))

export function matches(row: OverviewRow, terms: string[]): boolean {
  return terms.every((term) => labelOf(row).includes(term) || contentOf(row).includes(term))
}

/** Where the current search's terms, or else `terms`, stand in a text. */
export function hitsIn(text: string, terms = termsOf(currentParams())): Range[] {
  const hits: Range[] = []
  if (!terms.length) return hits
  const sources = terms.toSorted((a, b) => b.length - a.length).map(escapeRegExp)
  const pattern = new RegExp(sources.join('|').replaceAll(' ', ' +'), 'gu')
  for (const { index, 0: hit } of comparable(text).matchAll(pattern))
    if (hits.push({ start: index, end: index + hit.length }) >= MAX_HITS) break
  return hits
}

export function withHits(text: string): Child[] {
  let done = 0
  const pieces = hitsIn(text).flatMap(({ start, end }) => {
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
  for (const entry of detailOf(row).entries.filter(isSearched)) {
    const text = textOf(entry)
    const [hit] = hitsIn(text, [term])
    if (!hit) continue
    const start = Math.max(0, hit.start - LEAD_LENGTH)
    return h(
      'div',
      { class: 'note clipped snippet' },
      `step ${entry.step} ${entry.kind}: ${start ? '…' : ''}`,
      withHits(text.slice(start, start + SNIPPET_LENGTH).replace(/\p{Surrogate}/gu, '')),
    )
  }
  return undefined
}
