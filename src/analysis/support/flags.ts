import { addTo } from '../../util/group-by.ts'
import { once, oncePerText } from '../../util/once.ts'
import { type Claim, termsIn } from '../claims/claim.ts'
import { currentFields, oncePerResults, proseTerms, type RecentSources, sourceOf } from '../context/recent.ts'
import type { Field } from '../context/records.ts'
import { keyTerms, type Source } from '../context/source.ts'
import { nameSentence } from '../reading/sentence.ts'
import { isGeneral, stem, termsOf } from '../reading/words.ts'
import { english } from '../wording/en/index.ts'
import { startsOf } from '../wording/lexicon.ts'
import { type Doubt, isAsserted, type ReplyWithSources, type SupportCheck, sizeOf } from './doubt.ts'

const MAX_FLAGS = 200

/** A field that says yes, no or nothing, with the words by which a reply would speak of it. */
interface Flag {
  field: Field
  value: boolean | null
  terms: string[]
}

const FLAG_VALUE = startsOf([english.phrases.yes, english.phrases.no, english.phrases.noValue])
const mayHaveFlag = once(({ text, call }: Source): boolean => !call?.isError && FLAG_VALUE.test(text))

function truthOf({ value }: Field): boolean | null | undefined {
  if (value === null || typeof value === 'boolean') return value
  if (typeof value !== 'string' || value.length >= 10 || !FLAG_VALUE.test(value)) return undefined
  const word = nameSentence(value.toLowerCase())
  if (word.tokens.length !== 1) return undefined
  return word.has('yes') ? true : word.has('no') ? false : word.has('noValue') ? null : undefined
}

/**
 * The results' flags, grouped by name.
 * A shared first word, like "room" in `RoomWifi` and `RoomBalcony`, is dropped from the name.
 */
const flagsOf = oncePerResults((recent: RecentSources): Flag[][] => {
  const all = currentFields(recent).filter(({ key }) => key)
  // A field that holds a real value for some other thing is no flag.
  const valued = new Set(all.flatMap((field) => (truthOf(field) === undefined ? field.key : [])))
  const fields = all.filter(({ key }) => !valued.has(key)).slice(-MAX_FLAGS)
  const keys = [...new Set(fields.map(({ key }) => key))]
  const byName = new Map<string, Flag[]>()
  for (const field of fields) {
    const [first, ...rest] = keyTerms(field.key)
    const isShared = rest.length > 0 && keys.some((key) => key !== field.key && keyTerms(key)[0] === first)
    const terms = isShared ? rest : keyTerms(field.key)
    if (terms.length) addTo(byName, terms.join(' '), { field, value: truthOf(field) ?? null, terms })
  }
  return [...byName.values()]
})

/** A reply that affirms what a field denies or leaves empty, or denies what it affirms. */
export const flags: SupportCheck = (reply) => {
  const all =
    reply.isNarration || !reply.context.recent.results.some(mayHaveFlag) ? [] : flagsOf(reply.context.recent)
  return all.length
    ? reply.claims.flatMap((claim) => all.flatMap((named) => doubtAbout(reply, claim, named)))
    : []
}

function doubtAbout({ context }: ReplyWithSources, claim: Claim, named: Flag[]): Doubt[] {
  const { sentence } = claim
  const [{ terms }] = named as [Flag]
  const tokens = claim.isHeading ? [] : mentionsOf(claim, terms).filter((at) => isAsserted(claim, at))
  const token = tokens.at(-1)
  if (token === undefined) return []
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
  const deniesAt = (at: number): boolean =>
    claim.isDeniedAt(at) !==
    (stem(sentence.tokens[at]?.word ?? '') !== stemsOf(claim)[at] && !terms[0]?.startsWith('un'))
  const isDenied = deniesAt(token)
  const word = sentence.tokens[token]?.word ?? ''
  const [flag] = meant as [Flag]
  if (tokens.some((at) => meant.some(({ value }) => value === !deniesAt(at)))) return []
  const { field, value } = flag
  // "Tourists" is not "touristy", though their stems agree.
  const isOtherWord =
    word.length > 6 &&
    !nameSentence(field.key).tokens.some(
      (part) => word.includes(part.word.replace(/s$/, '')) || part.word.includes(word),
    )
  // If the prompt mentions the flag's subject, the reply may speak of it in general and not of this record.
  const isTopic =
    terms.every((term) => promptTerms(context.run.prompt).has(term)) &&
    !sentence.hasBefore('offers', token, 3) &&
    !sentence.hasBefore('copula', token, 1) &&
    !sentence.at('copula', token + 1)
  if (isOtherWord || isTopic) return []
  // In "Label: value", the claim is the value, which other checks cover.
  if (value === null && sentence.tokens[token + 1]?.word === ':') return []
  // "There is no grade yet" is what an empty field means. "It does not offer parking" goes further.
  if (value === null && isDenied && (!context.keepsToSources || !claim.marksAround(token, 'negation').length))
    return []
  const features = {
    empty: value === null,
    emptyDenied: value === null && isDenied,
    deniesTrue: value === true,
    inProse: terms.every((term) => proseTerms(context.recent).has(term)),
    generalWord: terms.every((term) => isGeneral(term, sentence.wording)),
    severalWords: terms.length > 1,
    nested: field.parentKey !== '' && !keyTerms(field.parentKey).some((term) => own.has(term)),
    reported: sentence.has('speech'),
    hedge: claim.stanceAt(token) === 'hedge',
    troubled: sentence.has('failure', 'negation', 'without') && !isDenied,
    manyRecords: named.length > 1,
    offers: sentence.has('offers'),
    personal: sentence.has('speaker'),
    inPrompt: terms.every((term) => promptTerms(context.run.prompt).has(term)),
    calls: Math.log10(context.calls.length),
    size: sizeOf(context),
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

const promptTerms = oncePerText((prompt) => termsOf(prompt))

const stemsOf = once(({ sentence }: Claim): string[] =>
  sentence.tokens.map(({ word }) => stem(word.replace(/^un(?=.{4})/, ''))),
)

/** The tokens at which a sentence names a flag, in its words or with them joined, as in "Wi-Fi" and "takeout". */
function mentionsOf(claim: Claim, terms: string[]): number[] {
  const stems = stemsOf(claim)
  const joined = terms.join('').length <= 8 ? stem(terms.join('')) : undefined
  const wanted = terms.length > 2 ? terms.filter((term) => term.length > 3) : terms
  const isJoined = (own: string, at: number): boolean =>
    own === joined ||
    (own.length < 5 &&
      joined?.startsWith(own) === true &&
      stem(own + (claim.sentence.tokens[at + 1]?.word ?? '')) === joined)
  const isNear = (at: number): boolean =>
    wanted.every((term) =>
      stems.slice(Math.max(0, at - wanted.length - 3), at + wanted.length + 4).includes(term),
    )
  return stems.flatMap((own, at) => (isJoined(own, at) || (own === wanted.at(-1) && isNear(at)) ? at : []))
}
