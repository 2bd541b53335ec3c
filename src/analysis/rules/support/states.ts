import { oncePerText } from '../../../util/once.ts'
import { Claim } from '../claims/claim.ts'
import { type Field, valueKey } from '../context/fields.ts'
import { readSentences } from '../reading/sentence.ts'
import { stem, termsOf, withSpacedWords } from '../reading/words.ts'
import { valuesOf } from '../values/values.ts'
import { excludes } from '../wording/states.ts'
import { contradicted, type Doubt, type SupportCheck } from './doubt.ts'
import { isCurrent } from './flags.ts'

const MAX_STATE_LENGTH = 30
const MAX_VALUES = 20_000

/** The states that a sentence affirms. In "not available", "available" is none. */
function statesIn(claim: Claim): { meaning: string; from: number; to: number }[] {
  const marks = claim.sentence.all('state')
  return marks.filter(
    ({ from, to }) =>
      !marks.some((other) => other.from <= from && other.to >= to && other.to - other.from > to - from) &&
      (!claim.isDeniedAt(from) || claim.sentence.at('negation', from)),
  )
}

/** The state that a field's value gives, such as "waiting for payment". */
const stateOf = oncePerText((value): string | undefined => {
  const [sentence] =
    value.length > MAX_STATE_LENGTH || /[\d/@]/.test(value) ? [] : readSentences(withSpacedWords(value))
  return sentence && statesIn(new Claim(sentence)).find(({ from }) => from < 2)?.meaning
}, MAX_VALUES)

/** A reply that gives a state, such as "sunny" or "approved", where a field gives one that excludes it. */
export const states: SupportCheck = ({ claims, sources }) => {
  const stated = claims.flatMap((claim) => statesIn(claim).map((mark) => ({ claim, ...mark })))
  if (!stated.length) return []
  const { byValue } = sources.fields()
  const latest = new Map<string | undefined, Field>()
  for (const [value, fields] of byValue) latest.set(stateOf(value), fields.at(-1) as Field)

  return stated.flatMap(({ claim, meaning, from, to }): Doubt[] => {
    const { sentence } = claim
    const isPredicate =
      sentence.hasBefore('stative', from, 3) ||
      sentence.hasBefore('passive', from, 1) ||
      sentence.hasBefore('offers', from) ||
      sentence.wordsBetween(0, from) < 3 ||
      sentence.wording.code === 'zh'
    if (claim.isLeadIn || claim.stanceAt(from) !== 'statement' || sentence.has('earlier') || !isPredicate)
      return []
    const stateIn = (field: Field): string => stateOf(String(field.value).toLowerCase()) ?? ''
    // A sentence with one identifier speaks of that thing. Any other may speak of whatever the run has met.
    const [id, otherId] = valuesOf(sentence).identifiers
    const own =
      id && !otherId
        ? byValue.get(valueKey(id.quote))?.findLast(({ item }) => item.fields.some(stateIn))?.item.fields
        : undefined
    const candidates = own ?? [...latest.values()]
    const field = candidates.find((other) => excludes(stateIn(other), meaning))
    const said = sentence.quote(from, to)
    if (!field || !isCurrent(field, sources) || candidates.some((other) => stateIn(other) === meaning))
      return []
    if (!own && sources.fields().prose.has(said, (text, at) => !/[a-z]/.test(text.charAt(at - 1)))) return []
    // The reply may give both, as in "it was pending, and is now approved".
    const givesBoth =
      stated.some((other) => other.meaning === stateIn(field)) ||
      termsOf(sentence.text).has(stem(String(field.value)))
    const description = `The reply says "${said}", where the result has "${field.key && `${field.key}: `}${field.value}".`
    return [contradicted(givesBoth ? 'lead' : 'unsupported', sentence.text, description, field.item.call)]
  })
}
