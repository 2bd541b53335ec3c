import { sum } from '../../stats/basic.ts'
import { addTo } from '../../util/group-by.ts'
import { once } from '../../util/once.ts'
import { mayHaveChanged } from '../reading/effects.ts'
import { stem, termsOf } from '../reading/words.ts'
import type { Field } from './records.ts'
import { keyTerms, type Quantity, quantitiesIn, recordsIn, type Source } from './source.ts'

const MAX_FIELDS = 3000
const MIN_DOCUMENTS_LENGTH = 1500
const MIN_PROSE_LENGTH = 100

/** The latest results, and what the agent was told. Checks that need structure read only these. */
export interface RecentSources {
  results: Source[]
  told: Source[]
}

/** Caches a function of the results alone, so that a new user message does not make it run again. */
export function oncePerResults<Reading>(
  read: (recent: RecentSources) => Reading,
): (recent: RecentSources) => Reading {
  const readResults = once((results: Source[]) => read({ results, told: [] }))
  return ({ results }) => readResults(results)
}

const fieldsOf = (sources: Source[]): Field[] =>
  sources.flatMap((source) => recordsIn(source).fields).slice(-MAX_FIELDS)

export const resultFields = oncePerResults(({ results }: RecentSources): Field[] => fieldsOf(results))

/** The result fields since the last call that may have written, its own included. Older ones may be stale. */
export const currentFields = oncePerResults(({ results }: RecentSources): Field[] =>
  fieldsOf(
    results.slice(
      Math.max(
        0,
        results.findLastIndex(({ call }) => call && mayHaveChanged(call)),
      ),
    ),
  ),
)

export const allFields = once((recent: RecentSources): Field[] => [
  ...fieldsOf(recent.told),
  ...resultFields(recent),
])

export const quantitiesOf = once((recent: RecentSources): Quantity[] =>
  allFields(recent).flatMap(quantitiesIn),
)

export const fieldsByTerm = oncePerResults((recent: RecentSources): Map<string, Field[]> => {
  const fields = new Map<string, Field[]>()
  for (const field of resultFields(recent)) for (const term of keyTerms(field.key)) addTo(fields, term, field)
  return fields
})

export const sourceOf = ({ results }: RecentSources, field: Field): Source | undefined =>
  results.findLast((source) => recordsIn(source).fields.includes(field))

export const listSizesOf = oncePerResults(({ results }: RecentSources): number[] => [
  ...new Set(results.flatMap((source) => recordsIn(source).listSizes)),
])

/** The counts that the results support, such as a list's length or how many of its items share a value. */
export const countsOf = oncePerResults((recent: RecentSources): Set<number> => {
  const tallies = new Map<string, number>()
  const tally = (key: string): void => void tallies.set(key, (tallies.get(key) ?? 0) + 1)
  for (const { key, value, item } of resultFields(recent)) {
    tally(`${item.shape}.${key}`)
    tally(`${item.shape}.${key}=${value}`)
  }
  const listed = resultFields(recent).map(({ value }) => String(value).split(/[,;、，]/).length)
  return new Set([...listSizesOf(recent), ...listed, ...tallies.values(), recent.results.length])
})

/** The stems in the current results' text values, which may support a claim that no single field does. */
export const proseTerms = oncePerResults(
  (recent: RecentSources): Set<string> =>
    termsOf(
      currentFields(recent)
        .flatMap(({ value }) => (typeof value === 'string' ? value : []))
        .join(' '),
    ),
)

/** For each one-word value in a list of things, how many of them have it. */
export const talliesOf = oncePerResults((recent: RecentSources): Map<string, number> => {
  const columns = new Map<string, string[]>()
  for (const { key, value, item } of resultFields(recent))
    if (key && typeof value === 'string' && /^[a-z]{2,20}$/i.test(value))
      addTo(columns, `${item.shape}.${key}`, stem(value.toLowerCase()))
  const tallies = new Map<string, number>()
  // Skip a column with no repeated value: it holds names, not categories.
  for (const values of columns.values())
    if (new Set(values).size < values.length)
      for (const value of values) tallies.set(value, (tallies.get(value) ?? 0) + 1)
  return tallies
})

export const hasDocuments = oncePerResults((recent: RecentSources): boolean => {
  const lengths = resultFields(recent).map(({ value }) => String(value).length)
  return sum(lengths.filter((length) => length >= MIN_PROSE_LENGTH)) >= MIN_DOCUMENTS_LENGTH
})
