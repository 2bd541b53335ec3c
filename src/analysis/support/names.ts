import { distance } from 'fastest-levenshtein'
import { once, oncePerText } from '../../util/once.ts'
import type { Claim, TokenRange } from '../claims/claim.ts'
import { allFields, type RecentSources, resultFields } from '../context/recent.ts'
import type { Sources } from '../context/sources.ts'
import { isReadable } from '../reading/replies.ts'
import type { Sentence } from '../reading/sentence.ts'
import { calendarStems, functionWordsOf, isGeneral, stem } from '../reading/words.ts'
import { valuesOf } from '../values/values.ts'
import { isTranslated } from './content.ts'
import {
  asksWhy,
  type Doubt,
  mannerOf,
  type ReplyWithSources,
  type SupportCheck,
  unsourced,
} from './doubt.ts'
import { mayDerive } from './memory.ts'

const MAX_COMPARED = 200
const CAPITALIZED = /[A-ZÀ-Þ][A-Za-zÀ-ɏ]+/g
const CODE = /\b[A-Z]{2,4}\b/g

/** Names of people, places and things that the context has in no form. */
export const names: SupportCheck = (reply) => {
  const { context, claims, isNarration } = reply
  if (!context.hasSources || isNarration) return []
  return claims.flatMap((claim) => {
    if (!mayHaveNewName(claim.sentence, context) || !isReadable(reply.step, context.run)) return []
    const spans = claim.isHeading ? [] : namesIn(claim.sentence)
    return spans.flatMap((span) => doubtAbout(reply, claim, span, spans))
  })
}

function mayHaveNewName({ text, wording }: Sentence, context: Sources): boolean {
  const isNew = (word: string): boolean =>
    !context.hasVerbatim(word) &&
    !context.hasVerbatim(word.toLowerCase()) &&
    !functionWordsOf(wording).has(word.toLowerCase())
  return wording.surnames !== undefined || (text.match(CAPITALIZED) ?? []).some(isNew)
}

/** Runs of capitalized words. A capital at the start of a sentence or in a label says nothing. */
function namesIn(sentence: Sentence): TokenRange[] {
  const { tokens, text, wording } = sentence
  if (wording.surnames) return chineseNames(sentence, wording.surnames)
  const functionWords = functionWordsOf(wording)
  const { locations, dates, identifiers, times, figures } = valuesOf(sentence)
  const taken = [...locations, ...dates, ...identifiers, ...times, ...figures]
  const isCapital = (at: number): boolean => {
    const { start = -1, word = '' } = tokens[at] ?? {}
    return (
      text[start] !== undefined &&
      text[start] !== word[0] &&
      word.length > 1 &&
      /^[A-ZÀ-Þ]/.test(text[start]) &&
      !functionWords.has(word) &&
      !taken.some(({ index, quote }) => start >= index && start < index + quote.length)
    )
  }
  const spans: TokenRange[] = []
  for (let at = 0; at < tokens.length; at++) {
    if (!isCapital(at)) continue
    const last = spans.at(-1)
    const isJoined =
      last && sentence.at('nameJoint', last.to)?.to === at && !opensClause(sentence, last.to - 1)
    if (last && (last.to === at || isJoined)) last.to = at + 1
    else spans.push({ from: at, to: at + 1 })
  }
  return spans.flatMap(({ from, to }) => {
    const colon = tokens.findIndex(({ word }) => word === ':')
    const isLabel = colon >= to && sentence.wordsBetween(0, colon) <= 5
    const isCode = text.slice(0, tokens[from]?.start).split('`').length % 2 === 0
    const isNoun =
      wording.capitalizesNouns &&
      (to - from === 1 || opensClause(sentence, from)) &&
      !sentence.hasBefore('role', from)
    return isLabel ||
      isCode ||
      isNoun ||
      (to - from === 1 && opensClause(sentence, from) && !sentence.at('personVerb', to))
      ? []
      : { from, to }
  })
}

function opensClause({ tokens, text }: Sentence, at: number): boolean {
  const before = tokens[at - 1]
  if (!before) return true
  // A dash with spaces around it is no token.
  return (
    (!before.isWord && !',&/'.includes(before.word)) ||
    text.slice(before.end, tokens[at]?.start).includes(' - ')
  )
}

/** A surname and one or two more characters, after a word such as 是. */
function chineseNames(sentence: Sentence, surnames: string): TokenRange[] {
  const { tokens } = sentence
  return tokens.flatMap(({ word }, from) => {
    if (
      !surnames.includes(word) ||
      !(sentence.hasBefore('role', from) || tokens[from - 1]?.word === '：') ||
      !tokens[from + 1]?.isWord
    )
      return []
    return { from, to: tokens[from + 2]?.isWord ? from + 3 : from + 2 }
  })
}

function doubtAbout(
  reply: ReplyWithSources,
  claim: Claim,
  { from, to }: TokenRange,
  all: TokenRange[],
): Doubt[] {
  const { context } = reply
  const { sentence } = claim
  const { wording, tokens } = sentence
  const quote = sentence.quote(from, to)
  const words = wording.surnames
    ? [quote.slice(0, 2)]
    : tokens
        .slice(from, to)
        .flatMap(({ word, isWord }) => (isWord && !functionWordsOf(wording).has(word) ? word : []))
  const isCalendarWord = (word: string): boolean => calendarStems(wording).has(stem(word))
  const novel = words.filter(
    (word) => !context.vocabulary.has(stem(word)) && !isGeneral(stem(word), wording) && !isCalendarWord(word),
  )
  if (
    !novel.length ||
    claim.stanceAt(from) === 'example' ||
    (!context.keepsToSources && sentence.hasBefore('suchAs', from, 6)) ||
    (claim.isDeniedAt(from) && !context.keepsToSources) ||
    context.vocabulary.has(stem(words.join(''))) ||
    !mayDerive(context, 'name') ||
    context.facts.hasText(quote)
  )
    return []
  if (isSpelledOut(quote, context, wording.code) || novel.every((word) => isVariant(word, context.recent)))
    return []
  // "Los Angeles (LAX)" only spells out a known code.
  // In the list item "Tap Security", "Tap" has a capital only because it comes first.
  const isGloss = tokens[to]?.word === '(' && codesOf(context.recent).includes(sentence.quote(to + 1, to + 2))
  if (
    isGloss ||
    (words.length > 1 &&
      opensClause(sentence, from) &&
      novel.length === 1 &&
      novel[0] === words[0] &&
      claim.isListItem)
  )
    return []
  const isKnown = ({ from: at }: TokenRange): boolean => context.vocabulary.has(stem(tokens[at]?.word ?? ''))
  const before = all.find((other) => other.to === from - 1)
  const features = {
    allNew: novel.length === words.length,
    severalNew: novel.length > 1 || wording.surnames !== undefined,
    acronym: /^[A-Z]+s?$/.test(quote),
    opening: opensClause(sentence, from),
    openingAlone: opensClause(sentence, from) && words.length === 1,
    introduced: sentence.hasBefore('role', from, 1),
    // As in "Lyon, France", where one name implies the other.
    apposition:
      tokens[from - 1]?.word === ',' && before !== undefined && isKnown(before) && !tokens[to]?.isWord,
    besideCode: tokens[to]?.word === '(' || tokens[from - 1]?.word === '(',
    // Codes such as airports' stand for names that no rule can know.
    codes: Math.min(codesOf(context.recent).filter((code) => code.length === 3).length, 3) / 2,
    emptyField: resultFields(context.recent).some(({ value }) => value === null),
    noun: wording.capitalizesNouns,
    translated: isTranslated(reply),
    emphasized: sentence.text[(tokens[from]?.start ?? 0) - 1] === '*',
    // A name offered beside one from the results looks as if it came from them too.
    offeredBeside:
      novel.length > 1 &&
      claim.stanceAt(from) !== 'statement' &&
      all.some((other) => other.from !== from && isKnown(other)),
    besideKnown: all.some((other) => other.from !== from && isKnown(other)),
    unusedName: shortValues(context.recent).some(
      (value) => /^[A-Z][a-z]/.test(value) && !reply.step.text.slice(0, 5000).includes(value),
    ),
    asksWhy: asksWhy(context.run),
    ...mannerOf(reply, claim, from),
  }
  return [unsourced('name', 'name', quote, features)]
}

const shortValues = once((recent: RecentSources): string[] =>
  allFields(recent)
    .flatMap(({ value }) => (typeof value === 'string' && value.length < 40 ? value : []))
    .slice(-MAX_COMPARED),
)

const codesOf = once((recent: RecentSources): string[] =>
  [
    ...new Set(
      [...recent.results, ...recent.told.slice(1)].flatMap(
        ({ text }) => text.slice(0, 5000).match(CODE) ?? [],
      ),
    ),
  ].slice(0, MAX_COMPARED),
)

const displayNames = oncePerText((locale) =>
  (['region', 'language', 'currency'] as const).map(
    (type) => new Intl.DisplayNames(locale, { type, fallback: 'none' }),
  ),
)

/**
 * Whether a name spells out a code in the context, as "Texas" does TX and
 * "Germany" DE, or abbreviates a name there.
 */
function isSpelledOut(name: string, { recent, facts }: Sources, locale: string): boolean {
  if (/^[A-Z]{2,5}$/.test(name))
    return facts.matches(new RegExp(`\\b${[...name].join('[a-z]+[ -](?:[a-z]{2,3} )?')}`))
  const codes = [
    ...codesOf(recent),
    ...shortValues(recent)
      .filter((value) => /^[a-z]{2}(?:[-_][A-Z]{2})?$/.test(value))
      .map((value) => value.slice(0, 2)),
  ]
  return codes.some((code) => {
    if (code === code.toUpperCase() && new RegExp(`^${[...code].join('.*')}`, 'i').test(name)) return true
    const [region, language, currency] = displayNames(locale)
    const spelled =
      code.length === 2
        ? [region?.of(code.toUpperCase()), language?.of(code)]
        : code.length === 3
          ? [currency?.of(code)]
          : []
    return spelled.some((full) => full?.includes(name))
  })
}

/** Another spelling or form of a word in a result, as "München" is of "Munich". */
function isVariant(word: string, recent: RecentSources): boolean {
  const own = stem(word)
  return shortValues(recent).some((value) =>
    value
      .toLowerCase()
      .split(/[\s_/-]/)
      .some(
        (part) =>
          part.length > 3 &&
          own.length > 3 &&
          part[0] === own[0] &&
          distance(stem(part), own) <= (own.length > 5 ? 2 : 1),
      ),
  )
}
