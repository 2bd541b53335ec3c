import { oncePerText } from '../../../util/once.ts'
import { Claim } from '../claims/claim.ts'
import { type Field, valueKey } from '../context/fields.ts'
import { readSentences } from '../reading/sentence.ts'
import { stem, termsOf, withSpacedWords } from '../reading/words.ts'
import { valuesOf } from '../values/values.ts'
import { excludes } from '../wording/states.ts'
import { contradicted, type Doubt, type SupportCheck } from './doubt.ts'

const MAX_STATE_LENGTH = 30
const MAX_VALUES = 20_000

/** The states that a sentence affirms. "Not available" does not affirm "available". */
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

/** Whether a state is said of something as it is now, as in "it is approved". */
function isAsserted(claim: Claim, from: number): boolean {
  const { sentence } = claim
  const isPredicate =
    sentence.hasBefore('stative', from, 3) ||
    sentence.hasBefore('passive', from, 1) ||
    sentence.hasBefore('offers', from) ||
    sentence.wordsBetween(0, from) < 3 ||
    sentence.wording.code === 'zh'
  return isPredicate && !claim.isLeadIn && claim.stanceAt(from) === 'statement' && !sentence.has('earlier')
}

/** Finds a state in a reply, such as "sunny" or "approved", that conflicts with a field in a result. */
export const states: SupportCheck = ({ claims, sources }) => {
  const stated = claims.flatMap((claim) => statesIn(claim).map((mark) => ({ claim, ...mark })))
  const asserted = stated.filter(({ claim, from }) => isAsserted(claim, from))
  if (!asserted.length) return []
  const { byValue } = sources.fields()
  const latest = new Map<string | undefined, Field>()
  for (const value of byValue.keys()) {
    const state = value.length <= MAX_STATE_LENGTH && !/[\d/@]/.test(value) && stateOf(value)
    if (state) latest.set(state, byValue.get(value)?.at(-1) as Field)
  }

  return asserted.flatMap(({ claim: { sentence }, meaning, from, to }): Doubt[] => {
    const stateIn = (field: Field): string => stateOf(String(field.value).toLowerCase()) ?? ''
    // A sentence with exactly one identifier is about that record. Any other sentence may be about any record.
    const [id, otherId] = valuesOf(sentence).identifiers
    const own =
      id && !otherId
        ? byValue.get(valueKey(id.quote))?.findLast(({ item }) => item.fields.some(stateIn))?.item.fields
        : undefined
    const candidates = own ?? [...latest.values()]
    const field = candidates.find((other) => excludes(stateIn(other), meaning))
    const said = sentence.quote(from, to)
    if (
      !field ||
      !sources.isCurrent(field.item.call) ||
      candidates.some((other) => stateIn(other) === meaning)
    )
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
