import { addTo } from '../../util/group-by.ts'
import { blankFences } from '../../util/markdown.ts'
import { once } from '../../util/once.ts'
import {
  LATIN_LANGUAGES,
  type LanguageSigns,
  NAME_PARTICLES,
  ONLY_ENGLISH,
  OTHER_SCRIPTS,
  type ScriptSigns,
} from './language-signs.ts'

const HEAD_LENGTH = 600
/** A letter says less than a word does, as loan words carry letters with them. */
const LETTER_WEIGHT = 0.6
/** The least score per word of text. A text that scores less is taken to be in a language that is not listed. */
const MIN_DENSITY = 0.04

const DATA = /^\s*(?:\{\s*["'}]|\[\s*[{["'\d\]])/
const NOT_PROSE = /`[^`\n]*`|<[^<>\n]*>|:\/\/\S+|\b\w+(?:[@_/.]\w+)+|\b[a-z]+\d\w*/g
const NAME_PARTICLE = new RegExp(` (?:${NAME_PARTICLES.join('|')}) (?=[A-Z])`, 'g')
const QUOTATION = /"[^"\n]*"|“[^”\n]*”|„[^“”\n]*[“”]|«[^»\n]*»|「[^」\n]*」|《[^》\n]*》/g
const LATIN_WORD_OR_STOP = /[¿¡a-zß-öø-ɏḀ-ỿ]+(?:'[a-zà-ÿ]+)?|[.!?:\n]/gi
const ENGLISH_WORD = new RegExp(`\\b(?:${ONLY_ENGLISH.replaceAll(' ', '|')})\\b`, 'gi')
const MAY_HOLD_ANOTHER = /[^\s -~]|["`~</_@]/
const CHARACTERS_PER_SIGN = 60
const BEYOND_LATIN = /[\u0370-\u1dff\u3040-\ud7a3]/

/** The ISO 639-1 code of the language that a text is written in, unless it gives no sign of one. */
export function identifyLanguage(text: string): string | undefined {
  const head = text.slice(0, HEAD_LENGTH)
  if (DATA.test(head)) return undefined
  if (isPlainlyEnglish(head)) return 'en'
  const prose = blankFences(head).replace(NOT_PROSE, ' ').replace(NAME_PARTICLE, ' ').replaceAll('’', "'")
  // Quotations decide the language only when there is almost no other text.
  const own = prose.replace(QUOTATION, ' ')
  return languageOf(own) ?? (own.trim().length < prose.length / 5 ? languageOf(prose) : undefined)
}

/** Most texts are English, and this tells so without weighing every word against every language. */
function isPlainlyEnglish(head: string): boolean {
  return (
    !MAY_HOLD_ANOTHER.test(head) &&
    (head.match(ENGLISH_WORD)?.length ?? 0) * CHARACTERS_PER_SIGN >= head.length + 1
  )
}

function languageOf(prose: string): string | undefined {
  const latinWords = latinWordsOf(prose)
  const latin = likeliest(latinWords, LATIN_LANGUAGES)
  const other = BEYOND_LATIN.test(prose) ? mainScriptOf(prose) : undefined
  // Other scripts borrow Latin terms freely, so Latin words weigh less when none of them is a common one.
  if (!other || other.size <= latinWords.length / (latin ? 1 : 3)) return latin
  return likeliest(other.words, other.script.languages) ?? other.script.usual
}

/** The Latin-script words in lower case, without names (words with a capital in mid-sentence). */
function latinWordsOf(prose: string): string[] {
  const hasCase = /[a-z]/.test(prose) || BEYOND_LATIN.test(prose)
  const words: string[] = []
  let isFirst = true
  for (const token of prose.match(LATIN_WORD_OR_STOP) ?? []) {
    const word = token.toLowerCase()
    const isStop = '.!?:\n'.includes(token)
    if (!isStop && (word === token || isFirst || !hasCase || token.startsWith("I'"))) words.push(word)
    isFirst = isStop
  }
  return words
}

function mainScriptOf(prose: string): { script: ScriptSigns; words: string[]; size: number } | undefined {
  const lower = prose.toLowerCase()
  return OTHER_SCRIPTS.map((script) => {
    const words: string[] = lower.match(new RegExp(`[${script.range}]+`, 'g')) ?? []
    return {
      script,
      words,
      size: script.wordLength ? words.join('').length / script.wordLength : words.length,
    }
  }).sort((a, b) => b.size - a.size)[0]
}

type Languages = Record<string, LanguageSigns>

/**
 * The language that the words and letters vote for, each vote split among the languages that share it.
 * A tie at a low score gives none.
 */
function likeliest(words: string[], languages: Languages | undefined): string | undefined {
  if (!languages) return undefined
  const { byWord, byLetter } = indexOf(languages)
  const scores = new Map<string, number>()
  const vote = (codes: string[] | undefined, weight: number): void => {
    for (const code of codes ?? []) scores.set(code, (scores.get(code) ?? 0) + weight / (codes?.length ?? 1))
  }
  for (const word of words) {
    vote(byWord.get(word), 1)
    if (/[^a-z']/.test(word)) for (const letter of word) vote(byLetter.get(letter), LETTER_WEIGHT)
  }
  const [best, next] = [...scores].sort((a, b) => b[1] - a[1])
  if (!best || best[1] < words.length * MIN_DENSITY) return undefined
  // Danish and Norwegian often tie, and either is nearer the truth than none.
  return best[1] > (next?.[1] ?? 0) || best[1] >= 1.5 ? best[0] : undefined
}

interface SignIndex {
  byWord: Map<string, string[]>
  byLetter: Map<string, string[]>
}

const indexOf = once((languages: Languages): SignIndex => {
  const index: SignIndex = { byWord: new Map(), byLetter: new Map() }
  for (const [code, { words, letters = '' }] of Object.entries(languages)) {
    for (const word of words?.split(' ') ?? []) addTo(index.byWord, word, code)
    for (const letter of letters) addTo(index.byLetter, letter, code)
  }
  return index
})
