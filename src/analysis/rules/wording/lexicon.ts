import { addTo } from '../../../util/group-by.ts'
import { isObject } from '../../../util/json.ts'
import { once, oncePerText } from '../../../util/once.ts'
import { UNIT_SYMBOLS } from './units.ts'
import type { PhraseKind, Wording } from './wording.ts'

const MAX_GAP = 4
const MAX_WORDS = 20_000
export const PREFIX_LENGTH = 3
const LETTERS =
  'a-zA-Z\\u00b5\\u00c0-\\u00d6\\u00d8-\\u00f6\\u00f8-\\u024f\\u0370-\\u052f\\u0590-\\u1fff\\uac00-\\ud7a3'
const TOKEN = new RegExp(`[${LETTERS}]+|\\d+|[^\\s'’*_\`-]`, 'g')
const WORD = new RegExp(`[${LETTERS}\\d\\u3040-\\u9fff]`)

/** A word, a run of digits, a Chinese character or a sign. */
export interface Token {
  /** In lower case, with contractions spelled out. */
  word: string
  isWord: boolean
  start: number
  end: number
}

/** A phrase of a wording table, found in a text. It covers the tokens from `from` up to `to`. */
export interface Mark {
  kind: PhraseKind
  /** What it means, in a list that has meanings. */
  meaning: string
  from: number
  to: number
}

/** A phrase of a wording table, with each of its slots as it was written. */
interface Phrase extends Pick<Mark, 'kind' | 'meaning'> {
  opensClause: boolean
  written: string[]
}

/** One place in a phrase, and the words that may stand there. */
interface Slot {
  words: string[]
  /** The starts of words, without their stars. */
  prefixes: string[]
  isOptional: boolean
}

const isApostrophe = (character: string | undefined): boolean => character === "'" || character === '’'

export function tokenize(text: string, { contractions }: Pick<Wording, 'contractions'>): Token[] {
  const tokens: Token[] = []
  const mayContract = contractions && (text.includes("'") || text.includes('’'))
  let end = 0
  // Finding each token again is cheaper than the match objects of `matchAll`.
  for (const written of text.match(TOKEN) ?? []) {
    const start = text.indexOf(written, end)
    const isJoined = mayContract && end > 0 && start === end + 1 && isApostrophe(text[end])
    end = start + written.length
    let word = written.toLowerCase()
    if (isJoined) word = contractions[`'${word}`] ?? word
    else if (mayContract && isApostrophe(text[end])) word = contractions[`${word}'`] ?? word
    // Only a word has several characters.
    tokens.push({ word, isWord: written.length > 1 || WORD.test(word), start, end })
  }
  return tokens
}

/** Every phrase of a language, and the symbols of units. */
export function phrasesOf({ phrases, code }: Wording): Phrase[] {
  const slot = code === 'zh' ? /[a-z]+|[^\s?](?:\/[^\s/?])*\??/g : /\S+/g
  const all: Phrase[] = []
  for (const [kind, lists] of [...Object.entries(phrases), ['unit', UNIT_SYMBOLS]] as [PhraseKind, unknown][])
    for (const [meaning, list] of Object.entries(isObject(lists) ? lists : { '': lists }))
      for (const phrase of String(list).split(/[,\n]/)) {
        const written = phrase.match(slot)
        const opensClause = written?.[0] === '^'
        if (written) all.push({ kind, meaning, opensClause, written: written.slice(Number(opensClause)) })
      }
  return all
}

export function parseSlot(written: string): Slot {
  const isOptional = written.endsWith('?')
  // A syntax character that stands alone is literal, as the slash in "km / h" is.
  const choices = written.length === 1 ? [written] : (isOptional ? written.slice(0, -1) : written).split('/')
  return {
    words: choices.filter((choice) => !choice.endsWith('*')),
    prefixes: choices.filter((choice) => choice.endsWith('*')).map((choice) => choice.slice(0, -1)),
    isOptional,
  }
}

/** Returns a function that lists the phrases that can start with a given word. */
const lexiconOf = once((wording: Wording) => {
  /** By a phrase's first word, or by the first letters of its prefix and a star. */
  const byStart = new Map<string, Phrase[]>()
  for (const phrase of phrasesOf(wording))
    for (const word of phrase.written[0]?.split('/') ?? [])
      addTo(byStart, word.endsWith('*') ? `${word.slice(0, PREFIX_LENGTH)}*` : word, phrase)
  // Phrases are parsed on first use, since most are never needed.
  return oncePerText(
    (word) =>
      [...new Set([word, `${word.slice(0, PREFIX_LENGTH)}*`].flatMap((start) => byStart.get(start) ?? []))]
        .map((phrase) => ({ ...phrase, slots: phrase.written.map(parseSlot) }))
        .filter(({ slots }) => fitsSlot(slots[0] as Slot, word)),
    MAX_WORDS,
  )
})

/** Every phrase in `tokens` that no idiom hides, in order. A sign or a `clauseBreak` ends a clause. */
export function marksIn(tokens: Token[], wording: Wording): Mark[] {
  const lexicon = lexiconOf(wording)
  const marks: Mark[] = []
  let clauseStart = 0
  for (let from = 0; from < tokens.length; from++) {
    const { word, isWord } = tokens[from] as Token
    const isClauseStart = from === clauseStart
    if (!isWord) clauseStart = from + 1
    // No phrase has a long number, and they would fill the cache.
    for (const { kind, meaning, opensClause, slots } of lexicon(word.length > 3 && word < ':' ? '' : word)) {
      const to = opensClause && !isClauseStart ? 0 : endOf(slots, 1, tokens, from + 1)
      if (to) marks.push({ kind, meaning, from, to })
      if (to && kind === 'clauseBreak') clauseStart = from + 1
    }
  }
  const idioms = marks.filter(({ kind }) => kind === 'idiom')
  return marks.filter(
    (mark) => mark.kind === 'courtesy' || !idioms.some(({ from, to }) => mark.from >= from && mark.from < to),
  )
}

/** Matches the slots from `index` against the tokens from `at`. Returns the index after the match, or 0 for none. */
function endOf(slots: Slot[], index: number, tokens: Token[], at: number): number {
  const slot = slots[index]
  if (!slot) return at
  if (slot.words[0] === '…') {
    for (let next = at; next <= at + MAX_GAP; next++) {
      const end = endOf(slots, index + 1, tokens, next)
      if (end || !tokens[next]?.isWord) return end
    }
    return 0
  }
  const token = tokens[at]
  const end = token && fitsSlot(slot, token.word) ? endOf(slots, index + 1, tokens, at + 1) : 0
  return end || (slot.isOptional ? endOf(slots, index + 1, tokens, at) : 0)
}

const fitsSlot = ({ words, prefixes }: Slot, word: string): boolean =>
  words.includes(word) || prefixes.some((prefix) => word.startsWith(prefix))
