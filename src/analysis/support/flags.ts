import { type Claim, termsIn } from '../claims/claim.ts'
import { currentFields, type Recent, sourceOf } from '../context/recent.ts'
import type { Field } from '../context/records.ts'
import { keyTerms } from '../context/source.ts'
import { addTo, once } from '../reading/once.ts'
import { nameSentence } from '../reading/sentence.ts'
import { stem, termsOf } from '../reading/words.ts'
import { generalStemsOf } from './content.ts'
import { type Check, type Doubt, isAsserted, type Reply } from './doubt.ts'

const MAX_FLAGS = 200

/** A field that says yes, no or nothing, with the words by which a reply would speak of it. */
interface Flag {
  field: Field
  value: boolean | null
  terms: string[]
}

function truthOf({ value }: Field): boolean | null | undefined {
  if (value === null || typeof value === 'boolean') return value
  const word = typeof value === 'string' && value.length < 10 ? nameSentence(value.toLowerCase()) : undefined
  if (word?.tokens.length !== 1) return undefined
  return word.has('yes') ? true : word.has('no') ? false : word.has('noValue') ? null : undefined
}

/** By name. In `RoomWifi` and `RoomBalcony`, "room" tells neither apart, so it is left out. */
const flagsOf = once((recent: Recent): Flag[][] => {
  const fields = currentFields(recent)
    .filter((field) => field.key && truthOf(field) !== undefined)
    .slice(-MAX_FLAGS)
  const keys = [...new Set(fields.map(({ key }) => key))]
  const byName = new Map<string, Flag[]>()
  for (const field of fields) {
    const all = keyTerms(field.key)
    const isShared = all.length > 1 && keys.some((key) => key !== field.key && keyTerms(key)[0] === all[0])
    const terms = (isShared ? all.slice(1) : all).filter(
      (term, at, { length }) => length < 3 || term.length > 3 || !at,
    )
    if (terms.length) addTo(byName, terms.join(' '), { field, value: truthOf(field) ?? null, terms })
  }
  return [...byName.values()]
})

/** The words of a result's free text, which may bear out what a flag does not. */
const proseTerms = once(
  (recent: Recent): Set<string> =>
    termsOf(
      currentFields(recent)
        .flatMap(({ value }) => (typeof value === 'string' ? value : []))
        .join(' '),
    ),
)

/** A reply that affirms what a field denies or leaves empty, or denies what it affirms. */
export const flags: Check = (reply) => {
  const all =
    reply.isNarration ||
    !/false|null|true|none|no\b|yes|off|on\b/i.test(
      reply.context.recent.results.map(({ text }) => text.slice(0, 30_000)).join(),
    )
      ? []
      : flagsOf(reply.context.recent)
  return all.length
    ? reply.claims.flatMap((claim) => all.flatMap((named) => doubtAbout(reply, claim, named)))
    : []
}

function doubtAbout({ context }: Reply, claim: Claim, named: Flag[]): Doubt[] {
  const { sentence } = claim
  const [{ terms }] = named as [Flag]
  const token = mentionOf(claim, terms)
  if (token === undefined || claim.isHeading || !isAsserted(claim, token)) return []
  const own = new Set(termsIn(sentence).map((term) => term.stem))
  const isNamed = ({ field }: Flag): boolean =>
    field.item.fields.some(
      ({ value }) =>
        typeof value === 'string' &&
        value.length < 40 &&
        termsOf(value).size > 0 &&
        [...termsOf(value)].every((term) => own.has(term)) &&
        named.every(
          (other) => other.field === field || other.field.item.fields.every((peer) => peer.value !== value),
        ),
    )
  const meant = named.length > 1 && named.some(isNamed) ? named.filter(isNamed) : named
  const isDenied = claim.isDeniedAt(token) || sentence.tokens[token]?.word.startsWith('un') === true
  const [flag] = meant as [Flag]
  if (meant.some(({ value }) => value === !isDenied)) return []
  const { field, value } = flag
  const features = {
    empty: value === null,
    emptyDenied: value === null && isDenied,
    deniesTrue: value === true,
    inProse: terms.every((term) => proseTerms(context.recent).has(term)),
    generalWord: terms.every((term) => generalStemsOf(sentence.wording).has(term)),
    severalWords: terms.length > 1,
    otherForm: !nameSentence(field.key).tokens.some(({ word }) => word === sentence.tokens[token]?.word),
    nested: field.parentKey !== '' && !keyTerms(field.parentKey).some((term) => own.has(term)),
    reported: sentence.has('speech'),
    hedge: claim.stanceAt(token) === 'hedge',
    troubled: sentence.has('failure', 'negation', 'without') && !isDenied,
    manyRecords: named.length > 1,
  }
  return [
    {
      kind: 'flag',
      quote: sentence.text,
      features,
      description: `The reply ${isDenied ? 'denies' : 'affirms'} "${field.key}", which the result gives as ${field.value}.`,
      note: value === null ? 'the result does not say' : 'the result says otherwise',
      against: sourceOf(context.recent, field)?.call,
    },
  ]
}

const stemsOf = once(({ sentence }: Claim): string[] =>
  sentence.tokens.map(({ word }) => stem(word.replace(/^un(?=.{4})/, ''))),
)

/** The token at which a sentence names a flag, in its words or with them joined, as in "Wi-Fi" and "takeout". */
function mentionOf(claim: Claim, terms: string[]): number | undefined {
  const stems = stemsOf(claim)
  const joined = stem(terms.join(''))
  const whole = stems.findIndex(
    (own, at) =>
      own === joined ||
      (own.length < 5 && stem(own + (claim.sentence.tokens[at + 1]?.word ?? '')) === joined),
  )
  if (whole >= 0 && (terms.length === 1 || terms.join('').length <= 8)) return whole
  const places = terms.map((term) => stems.indexOf(term))
  return places.every((at) => at >= 0) && Math.max(...places) - Math.min(...places) <= terms.length + 3
    ? Math.max(...places)
    : undefined
}
