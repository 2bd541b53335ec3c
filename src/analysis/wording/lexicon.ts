import { addTo, once } from '../reading/once.ts'
import { UNIT_SYMBOLS } from './units.ts'
import type { PhraseKind, Phrases, Wording } from './wording.ts'

const GAP = '…'
const MAX_GAP = 4
const PREFIX_LENGTH = 3
const LETTERS =
  'a-zA-Z\\u00b5\\u00c0-\\u00d6\\u00d8-\\u00f6\\u00f8-\\u024f\\u0370-\\u052f\\u0590-\\u1fff\\uac00-\\ud7a3'
const TOKEN = new RegExp(`[${LETTERS}]+|\\d+|[^\\s'’*_\`-]`, 'g')
const WORD = new RegExp(`[${LETTERS}\\d\\u3040-\\u9fff]`)
const SLOT = /\S+/g
const CHINESE_SLOT = /[a-z]+|[^\s?](?:\/[^\s/?])*\??/g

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

interface Phrase extends Pick<Mark, 'kind' | 'meaning'> {
  opensClause: boolean
  /** The words after the first. */
  rest: string[]
}

export function tokenize(text: string, { contractions = {} }: Wording): Token[] {
  const tokens: Token[] = []
  const isApostrophe = (index: number): boolean => text[index] === "'" || text[index] === '’'
  for (const { 0: written, index: start } of text.matchAll(TOKEN)) {
    const end = start + written.length
    let word = written.toLowerCase()
    const isJoined = isApostrophe(start - 1) && tokens.at(-1)?.end === start - 1
    const piece = isJoined ? `'${word}` : isApostrophe(end) ? `${word}'` : ''
    if (piece) word = contractions[piece] ?? word
    tokens.push({ word, isWord: WORD.test(word), start, end })
  }
  return tokens
}

/** The phrases of a language by their first word, or by the start of it and a star. */
const lexiconOf = once(({ code, phrases }: Wording): Map<string, [first: string, Phrase][]> => {
  const lexicon = new Map<string, [string, Phrase][]>()
  const add = (kind: PhraseKind, meaning: string, list: Phrases): void => {
    for (const written of list.split(/[,\n]/)) {
      const slots = written.match(code === 'zh' ? CHINESE_SLOT : SLOT) ?? []
      const opensClause = slots[0] === '^'
      const [first, ...rest] = opensClause ? slots.slice(1) : slots
      const phrase = { kind, meaning, opensClause, rest }
      for (const word of first?.split('/') ?? [])
        addTo(lexicon, word.endsWith('*') ? `${word.slice(0, PREFIX_LENGTH)}*` : word, [word, phrase])
    }
  }
  for (const [kind, lists] of [...Object.entries(phrases), ['unit', UNIT_SYMBOLS]] as [
    PhraseKind,
    Phrases | object,
  ][]) {
    if (typeof lists === 'string') add(kind, '', lists)
    else for (const [meaning, list] of Object.entries(lists)) add(kind, meaning, list)
  }
  return lexicon
})

/** Every phrase of a language that stands in `tokens`, in order. */
export function marksIn(tokens: Token[], wording: Wording): Mark[] {
  const lexicon = lexiconOf(wording)
  const marks: Mark[] = []
  let clauseStart = 0
  for (let from = 0; from < tokens.length; from++) {
    const { word, isWord } = tokens[from] as Token
    let isBreak = !isWord
    for (const candidates of [lexicon.get(word), lexicon.get(`${word.slice(0, PREFIX_LENGTH)}*`)]) {
      for (const [first, { kind, meaning, opensClause, rest }] of candidates ?? []) {
        if ((opensClause && from !== clauseStart) || !fitsWord(first, word)) continue
        const to = endOf(rest, 0, tokens, from + 1)
        if (to) marks.push({ kind, meaning, from, to })
        isBreak ||= to > 0 && kind === 'clauseBreak'
      }
    }
    if (isBreak) clauseStart = from + 1
  }
  const idioms = marks.filter(({ kind }) => kind === 'idiom')
  return marks.filter(
    (mark) => mark.kind === 'courtesy' || !idioms.some(({ from, to }) => mark.from >= from && mark.from < to),
  )
}

const fitsWord = (pattern: string, word: string): boolean =>
  pattern === word || (pattern.endsWith('*') && word.startsWith(pattern.slice(0, -1)))

/** Where the slots end if they fit the tokens from `at`, and otherwise 0. */
function endOf(slots: string[], index: number, tokens: Token[], at: number): number {
  const slot = slots[index]
  if (slot === undefined) return at
  if (slot === GAP) {
    for (let next = at; next <= at + MAX_GAP; next++) {
      const end = endOf(slots, index + 1, tokens, next)
      if (end || !tokens[next]?.isWord) return end
    }
    return 0
  }
  const isOptional = slot.endsWith('?')
  const word = tokens[at]?.word ?? ''
  const fits =
    slot === word ||
    (slot.includes(word.slice(0, PREFIX_LENGTH) || ' ') &&
      (isOptional ? slot.slice(0, -1) : slot).split('/').some((pattern) => fitsWord(pattern, word)))
  return (
    (fits && endOf(slots, index + 1, tokens, at + 1)) ||
    (isOptional ? endOf(slots, index + 1, tokens, at) : 0)
  )
}
