import { once } from '../../../util/once.ts'
import { english } from '../wording/en/index.ts'
import type { Glossary, Wording } from '../wording/wording.ts'

/** A sentence in the readers' own small vocabulary. Each quotation is one private character. */
export interface Plain {
  words: string
  quotes: string[]
}

const FIRST_QUOTE = 0xe000
export const QUOTE = '[\\ue000-\\ue0ff]'
export const QUOTATION =
  /["“”„][^"“”\n]{1,400}["”“]|「[^「」\n]{1,400}」|«[^«»\n]{1,400}»|`[^`\n]{1,200}`|(?<!\w)['‘](?:[^'‘’\n]|['’](?=[a-z])){1,200}['’](?![a-z])/g
const LANGUAGE_CODES =
  'ar bg bn cs da de el en es fa fi fr gu he hi hu it ja kn ko ml mr nl no pa pl pt ro ru sv ta te th tr uk ur vi zh'.split(
    ' ',
  )
const LETTER = '[\\wà-ÿß]'

/** The quotations that stand in some of a sentence's words. */
export const quotesIn = (words: string, { quotes }: Plain): string[] =>
  Array.from(
    words.matchAll(new RegExp(QUOTE, 'g')),
    ([mark]) => quotes[mark.charCodeAt(0) - FIRST_QUOTE] ?? '',
  )

/** The name of each language in a language, in lower case. */
export const languageNames = once(({ code }: Wording): Map<string, string> => {
  const names = new Intl.DisplayNames(code, { type: 'language' })
  return new Map(LANGUAGE_CODES.map((language) => [language, names.of(language)?.toLowerCase() ?? language]))
})

/** Replaces each phrase of a language with the word that it stands for. The longest phrase wins. */
const translatorOf = once((wording: Wording): ((text: string) => string) => {
  const numbers = Object.entries(wording.phrases.number).map(([value, words]) => [
    value,
    words.replaceAll('/', ', '),
  ])
  const languages =
    wording === english
      ? []
      : [...languageNames(wording)].map(([code, name]) => [languageNames(english).get(code), name])
  const glossary: Glossary = { ...Object.fromEntries([...numbers, ...languages]) }
  const entries = [...Object.entries(glossary), ...Object.entries(wording.instructions)]
    .flatMap(([word, phrases]) => phrases.split(', ').map((phrase) => ({ word, phrase })))
    .sort((a, b) => b.phrase.length - a.phrase.length)
  const phrases = entries.map(({ phrase }) => `(${phrase})`).join('|')
  const pattern = new RegExp(
    wording.code === 'zh' ? phrases : `(?<!${LETTER})(?:${phrases})(?:(?<=')|(?!${LETTER}))`,
    'g',
  )
  return (text) =>
    text.replace(pattern, (_, ...groups) => {
      const word = entries[groups.findIndex(Boolean)]?.word ?? ''
      // Spelled numbers are marked, so that "twenty-five" can be joined.
      return /^\d/.test(word) ? ` #${word} ` : ` ${word} `
    })
})

/** Other ways to give a count, rewritten as `≤20 word`. */
const COUNTS: [RegExp, string][] = [
  [/(\d)\+ /g, '$1 or≥ '],
  [/(?:between|in the range of) (?=\d)/g, ''],
  [/(\d) ?(?:to|and|or|[-–]) ?(\d)/g, '$1…$2'],
  [/(word|character) limit (?:is |of |: )?(\d+)/g, '≤$2 $1'],
  [/(?:limit|restrict|keep) ((?:\S+ ){0,8}?)to (?=\d)/g, '$1≤'],
  [/([≥≤><=~]) ?(?=\d)/g, '$1'],
  [/(?<![≥≤><=~\d…])([\d…]+)(?:-| )?((?:[a-z-]+ )?)(?:or)?([≥≤])(?!\d)/g, '$3$1 $2'],
  [/number of ([a-z-]+) ((?:\S+ ){0,8}?)([≥≤><=]?[\d…]+)/g, '$2$3 $1'],
  [/capital-word ((?:must |appear )+)([≥≤><=]?[\d…]+) times/g, '$1$2 capital-word'],
]

export function plainOf(text: string, wording: Wording): Plain {
  const quotes: string[] = []
  const masked = text
    .replace(
      QUOTATION,
      (quoted) => ` ${String.fromCharCode(FIRST_QUOTE + quotes.push(quoted.slice(1, -1).trim()) - 1)} `,
    )
    .replace(/\*|(?<=\d),(?=\d{3})|[.!。！]+\s*$/g, '')
    .replaceAll('’', "'")
    .normalize('NFKC')
    .toLowerCase()
  const words = translatorOf(english)(wording === english ? masked : translatorOf(wording)(masked))
    .replace(/#\d+(?:[ -]+#\d+)*/g, (spelled) =>
      String(
        spelled
          .match(/\d+/g)
          ?.map(Number)
          .reduce((a, b) => (a < b ? a * b : a + b)),
      ),
    )
    .replace(/[,;:()—?]/g, ' $& ')
    .replace(/\s+/g, ' ')
    .replace(/(?<=\d) ?- ?(?=word|sentence|paragraph)/g, ' ')
  return {
    words: COUNTS.reduce((own, [written, plain]) => own.replace(written, plain), `${words} `).trim(),
    quotes,
  }
}

/** A pattern for any of some words. */
export const anyOf = (words: string): RegExp =>
  new RegExp(`(?<!\\S)(?:${words.trim().split(/\s+/).join('|')})(?!\\S)`)
