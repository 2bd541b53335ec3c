import { addTo } from '../../util/group-by.ts'
import { once } from '../../util/once.ts'
import type { Claim, TokenRange } from '../claims/claim.ts'
import { oncePerResults, type RecentSources, resultFields, sourceOf } from '../context/recent.ts'
import type { Entity, Field } from '../context/records.ts'
import { keyTerms, quantitiesIn, sentencesIn } from '../context/source.ts'
import { nameSentence } from '../reading/sentence.ts'
import { functionWordsOf, stem } from '../reading/words.ts'
import { valuesOf } from '../values/values.ts'
import { type Doubt, isAsserted, type ReplyWithSources, type SupportCheck, sizeOf } from './doubt.ts'

const MAX_DISTANCE = 6
const MAX_WORDS = 8
const MAX_VALUE_LENGTH = 60
/** A value held by more fields than this is too common to identify any of them. */
const MAX_HOLDERS = 40

/** A place in a sentence that gives the value of some fields. */
interface Mention extends TokenRange {
  fields: Field[]
  isWord: boolean
}

/** Keys that are the same for a value however it is written. */
const keysOf = once((field: Field): string[] => {
  const { value } = field
  if (typeof value === 'number') return [`#${Math.abs(value)}`]
  if (typeof value !== 'string' || value.length > MAX_VALUE_LENGTH) return []
  return sentencesIn(field).flatMap((sentence) => {
    const { dates, times, figures } = valuesOf(sentence)
    const words = sentence.tokens.filter(({ isWord }) => isWord).map(({ word }) => stem(word))
    const isNumber =
      /^\W{0,2}\d/.test(value) &&
      figures.every(({ from, to }) => !from && sentence.tokens.length - to < 2) &&
      quantitiesIn(field).length > 0
    return [
      ...dates.flatMap(({ readings }) => readings.map(({ month, day }) => `${month}/${day}`)),
      ...times.flatMap(({ readings }) => readings.map((time) => `@${time}`)),
      ...(isNumber
        ? quantitiesIn(field).map((quantity) => `#${quantity.value}`)
        : dates.length || times.length || functionWordsOf(sentence.wording).has(words.join(' '))
          ? []
          : [words.join(' ')]),
      // A person is also called by their first or last name.
      ...(/^[A-Z][a-z]+ [A-Z][a-z]+$/.test(value) ? words : []),
    ]
  })
})

const fieldsByValue = oncePerResults((recent: RecentSources): Map<string, Field[]> => {
  const byValue = new Map<string, Field[]>()
  for (const field of resultFields(recent))
    for (const key of new Set(keysOf(field))) addTo(byValue, key, field)
  return byValue
})

/** The most words in any value that starts with a word. */
const longestFrom = oncePerResults((recent: RecentSources): Map<string, number> => {
  const longest = new Map<string, number>()
  for (const key of fieldsByValue(recent).keys()) {
    const words = key.split(' ')
    if (words.length <= MAX_WORDS)
      longest.set(words[0] ?? '', Math.max(words.length, longest.get(words[0] ?? '') ?? 0))
  }
  return longest
})

const mentionsIn = (claim: Claim, recent: RecentSources): Mention[] => {
  const { sentence } = claim
  const { dates, times, figures } = valuesOf(sentence)
  const byValue = fieldsByValue(recent)
  const mentions: Mention[] = []
  const add = (from: number, to: number, keys: string[], isWord = false): boolean => {
    // Skip words in a `value` field: the rows of a name/value list are not things of one kind.
    const fields = keys
      .flatMap((key) => byValue.get(key)?.slice(-MAX_HOLDERS - 1) ?? [])
      .filter(({ key }) => !(isWord && nameSentence(key).has('valueKey')))
    if (fields.length && fields.length <= MAX_HOLDERS) mentions.push({ from, to, fields, isWord })
    return fields.length > 0
  }
  const spanOf = ({ index, quote }: { index: number; quote: string }): [number, number] => [
    sentence.tokenAt(index),
    sentence.tokenAt(index + quote.length),
  ]
  for (const date of dates)
    add(
      ...spanOf(date),
      date.readings.map(({ month, day }) => `${month}/${day}`),
    )
  for (const time of times)
    add(
      ...spanOf(time),
      time.readings.map((minutes) => `@${minutes}`),
    )
  const words = sentence.tokens.flatMap(({ word, isWord }, at) => (isWord ? { word: stem(word), at } : []))
  for (let start = 0; start < words.length; start++)
    for (
      let length = Math.min(longestFrom(recent).get(words[start]?.word ?? '') ?? 0, words.length - start);
      length > 0;
      length--
    ) {
      const part = words.slice(start, start + length)
      if (!add(part[0]?.at ?? 0, (part.at(-1)?.at ?? 0) + 1, [part.map(({ word }) => word).join(' ')], true))
        continue
      start += length - 1
      break
    }
  for (const { from, to, value, isSpelled } of figures)
    if (
      !isSpelled &&
      !mentions.some((other) => other.from <= from && other.to > from) &&
      (from || sentence.tokens[to]?.word !== '.')
    )
      add(from, to, [`#${value}`])
  return mentions.sort((a, b) => a.from - b.from)
}

/** Whether a text is one flat JSON object with at most one number, checked without parsing it. */
const isOneNumberedThing = (text: string): boolean =>
  /^\{[^[{]*$/.test(text) && (text.match(/[\s:"$€£¥]-?\d/g)?.length ?? 0) < 2

/**
 * Whether values could be confused: the results have two things of one kind,
 * or one with two numbers, dates or times.
 */
const canBeMixedUp = oncePerResults((recent: RecentSources): boolean => {
  if (recent.results.every(({ call }) => call?.isError)) return false
  const tools = new Set(recent.results.map(({ call }) => call?.name))
  if (tools.size === recent.results.length && recent.results.every(({ text }) => isOneNumberedThing(text)))
    return false
  const firstOfShape = new Map<string, Entity>()
  const numbered = new Set<Entity>()
  for (const { item, value } of resultFields(recent)) {
    const isNumbered =
      typeof value === 'number' || (typeof value === 'string' && /(?:^|[\s$€£¥])\d/.test(value))
    if ((firstOfShape.get(item.shape) ?? item) !== item || (isNumbered && numbered.has(item))) return true
    firstOfShape.set(item.shape, item)
    if (isNumbered) numbered.add(item)
  }
  return false
})

/** A real value, attached to the wrong thing or given as another field's. */
export const bindings: SupportCheck = (reply) => {
  const { claims, context, isNarration } = reply
  if (isNarration || !context.hasResults) return []
  if (!canBeMixedUp(context.recent)) return []
  const mentions = claims.map((claim) => (claim.isHeading ? [] : mentionsIn(claim, context.recent)))
  const given = new Set(mentions.flat().flatMap(({ fields }) => fields))
  return claims.flatMap((claim, index) => {
    const own = (mentions[index] ?? []).filter(
      ({ from }) => isAsserted(claim, from) && !claim.isDeniedAt(from),
    )
    const mixUp = wrongItem(own) ?? wrongField(claim, own, given)
    return mixUp ? [doubtOf(reply, claim, mixUp, given)] : []
  })
}

interface MixUp {
  value: Mention
  /** What the sentence attaches it to. */
  owner: TokenRange
  /** The value that belongs there. */
  right: Field
  isSwap: boolean
  isOfField: boolean
}

const columnOf = once(({ item, key, parentKey }: Field): string => `${item.shape} ${parentKey} ${key}`)

const itemsOf = once(({ fields }: Mention): Entity[] => fields.map(({ item }) => item))

/**
 * Finds a value given to the wrong thing.
 * Names and values are paired in order, which fits both "A is 1, B is 2" and "A and B are 1 and 2".
 */
function wrongItem(mentions: Mention[]): MixUp | undefined {
  if (mentions.length < 2) return undefined
  const columns = new Map<string, Mention[]>()
  for (const mention of mentions)
    for (const column of new Set(mention.fields.map(columnOf))) addTo(columns, column, mention)
  const agree = (a: Mention, b: Mention): boolean => itemsOf(a).some((item) => itemsOf(b).includes(item))
  const naming = [...columns].filter(
    ([, names]) => names.every(({ isWord }) => isWord) && names.some(({ fields }) => fields.length <= 2),
  )
  for (const [nameColumn, names] of naming)
    for (const [column, values] of columns) {
      if (column === nameColumn || names.length !== values.length) continue
      const wrong = values.filter((value, at) => !agree(value, names[at] as Mention))
      const [value] = wrong
      const owner = value && names[values.indexOf(value)]
      const right =
        owner &&
        itemsOf(owner)
          .flatMap(({ fields }) => fields)
          .find((field) => columnOf(field) === column)
      // The value may belong to another name in the same sentence.
      const isClaimed =
        value &&
        mentions.some(
          (other) =>
            other !== value &&
            other.isWord &&
            !names.includes(other) &&
            agree(other, value) &&
            other.fields.length === 1,
        )
      if (right && (!isClaimed || wrong.length > 1) && owner.fields.length <= 2 && !names.includes(value))
        return { value, owner, right, isSwap: wrong.length > 1, isOfField: false }
    }
  return undefined
}

/** The sentence names a field, and gives it the value of another field of the same thing. */
function wrongField(claim: Claim, mentions: Mention[], given: Set<Field>): MixUp | undefined {
  const stems = claim.sentence.tokens.map(({ word }) => stem(word))
  const placeOf = (field: Field, peers: Field[]): number => {
    const own = keyTerms(field.key).filter(
      (term) =>
        term.length > 2 && peers.every((peer) => peer === field || !keyTerms(peer.key).includes(term)),
    )
    return stems.findIndex((word) => own.includes(word))
  }
  const kindOf = (field: Field): string => /^[#@]|\//.exec(keysOf(field)[0] ?? '')?.[0] ?? ''
  for (const value of mentions) {
    const [field, other] = value.fields
    if (!field?.key || other || value.isWord || field.item.fields.length > MAX_HOLDERS) continue
    const peers = field.item.fields.filter(
      (peer) => peer.key && kindOf(peer) === kindOf(field) && !nameSentence(peer.key).has('idKey'),
    )
    const named = peers
      .map((peer) => ({ peer, at: placeOf(peer, peers) }))
      .filter(({ at }) => at >= 0)
      .sort((a, b) => a.at - b.at)
    const values = mentions.filter(({ fields }) => fields.some((own) => peers.includes(own)))
    const ownPlace = named.find(({ peer }) => peer === field)?.at
    const isFar = (at: number): boolean => Math.abs(at - value.from) > MAX_DISTANCE
    const isBesideOwn = ownPlace !== undefined && ownPlace >= value.from - 1 && ownPlace <= value.to
    const paired = named.length === values.length ? named[values.indexOf(value)] : undefined
    if (
      !paired ||
      paired.peer === field ||
      isFar(paired.at) ||
      isBesideOwn ||
      (ownPlace === undefined && given.has(paired.peer) && values.length === 1)
    )
      continue
    return {
      value,
      owner: { from: paired.at, to: paired.at + 1 },
      right: paired.peer,
      isSwap: ownPlace !== undefined,
      isOfField: true,
    }
  }
  return undefined
}

function doubtOf(
  { context }: ReplyWithSources,
  claim: Claim,
  { value, owner, right, isSwap, isOfField }: MixUp,
  given: Set<Field>,
): Doubt {
  const { sentence } = claim
  const [quote, name] = [sentence.quote(value.from, value.to), sentence.quote(owner.from, owner.to)]
  const features = {
    swap: isSwap,
    ofField: isOfField,
    word: value.isWord,
    sameClause: claim.clauseAt(value.from) === claim.clauseAt(owner.from),
    distance: Math.log2(1 + Math.abs(value.from - owner.from)) / 3,
    comparison: sentence.has('comparison'),
    computed: sentence.has('computed'),
    rightGiven: given.has(right),
    smallNumber: /^\d$/.test(quote),
    ambiguous: value.fields.length > 1,
    olderResults: context.calls.length > context.recent.results.length,
    size: sizeOf(context),
  }
  return {
    kind: 'binding',
    quote,
    features,
    description: `The reply gives ${quote} for ${name}, for which the result has ${right.value}.`,
    note: 'belongs to something else',
    against: sourceOf(context.recent, right)?.call,
  }
}
