import { groupBy } from '../../../util/group-by.ts'
import type { Claim } from '../claims/claim.ts'
import { type Field, valueKey } from '../context/fields.ts'
import type { Sources } from '../context/sources.ts'
import { valuesOf } from '../values/values.ts'
import { functionWordsOf } from '../wording/languages.ts'
import { contradicted, type Doubt, type ReplyWithSources } from './doubt.ts'

const MAX_TOKENS = 6

/** Words of a sentence that are the value of exactly one field. */
interface Mention {
  quote: string
  field: Field
}

const columnOf = ({ item, key }: Field): string => `${item.shape} ${key}`

/**
 * Finds a real value that the reply attributes to the wrong record. Names and values are paired in order, as in "A and
 * B are 1 and 2". Long results are left to the judge, because their values may match by chance.
 */
export function* bindings({ claims, sources }: ReplyWithSources): Iterable<Doubt> {
  const fields = sources.isSmall ? [...sources.fields().byKey.values()].flat() : []
  // A mix-up needs at least two records with the same field.
  for (const claim of new Set(fields.map(columnOf)).size < fields.length ? claims : []) {
    if (claim.isLeadIn || !claim.assertsAt(0) || claim.sentence.has('comparison', 'negation')) continue
    const mentions = mentionsIn(claim, sources.fields().byValue)
    const [names = [], ...others] = groupBy(mentions, ({ field }) => columnOf(field)).values()
    for (const [at, { quote, field }] of others
      .filter(({ length }) => length === names.length)
      .flat()
      .entries()) {
      const name = names[at % names.length] as Mention
      const right = name.field.item.fields.find((own) => columnOf(own) === columnOf(field))
      if (!right || field.item === name.field.item || !namesItems(name.field, sources)) continue
      const description = `The reply gives ${quote} for ${name.quote}, for which the result has ${right.value}.`
      yield {
        ...contradicted('unsupported', quote, description, right.item.call),
        note: 'belongs to something else',
      }
      break
    }
  }
}

/** Whether this field is unique among records of its kind, and so can identify one. */
function namesItems(field: Field, sources: Sources): boolean {
  const all = sources.fields().byKey.get(field.key) ?? []
  const column = all.filter(({ item }) => item.shape === field.item.shape)
  return new Set(column.map(({ value }) => value)).size === column.length
}

function mentionsIn({ sentence }: Claim, byValue: Map<string, Field[]>): Mention[] {
  const { figures } = valuesOf(sentence)
  const mentions: Mention[] = []
  for (let from = 0; from < sentence.tokens.length; from++) {
    const figure = figures.find((own) => own.from === from)
    const valueTo = (to: number): string =>
      figure ? String(figure.value) : valueKey(sentence.quote(from, to))
    let to = figure?.to ?? Math.min(from + MAX_TOKENS, sentence.tokens.length)
    while (!figure && to > from + 1 && !byValue.has(valueTo(to))) to--
    const [field, other] = byValue.get(valueTo(to)) ?? byValue.get(valueKey(sentence.quote(from, to))) ?? []
    const isTelling = figure
      ? figure.value >= 10 || figure.unit
      : /\D./.test(valueTo(to)) && !functionWordsOf(sentence.wording).has(valueTo(to))
    if (field && !other && isTelling) mentions.push({ quote: sentence.quote(from, to), field })
    from = to - 1
  }
  return mentions
}
