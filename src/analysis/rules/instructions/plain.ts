import { once } from '../../../util/once.ts'
import { english } from '../wording/en/index.ts'
import type { Wording } from '../wording/wording.ts'

/** A sentence in the instruction patterns' vocabulary. Each quotation is replaced by one private-use character. */
export interface Plain {
  words: string
  quotes: string[]
}

export const FIRST_QUOTE = '\ue000'
export const QUOTE = '[\\ue000-\\ue0ff]'
export const QUOTATION =
  /["“”„][^"“”\n]{1,400}["”“]|「[^「」\n]{1,400}」|«[^«»\n]{1,400}»|`[^`\n]{1,200}`|(?<!\w)['‘](?:[^'‘’\n]|['’](?=[a-z])){1,200}['’](?![a-z])/g
/** ISO 639-1 codes by English name. `Intl` has these names too, but its data is slow to load. */
export const LANGUAGES = new Map(
  `arabic:ar bulgarian:bg bengali:bn czech:cs danish:da german:de greek:el english:en spanish:es persian:fa
  finnish:fi french:fr gujarati:gu hebrew:he hindi:hi hungarian:hu italian:it japanese:ja kannada:kn korean:ko
  malayalam:ml marathi:mr dutch:nl norwegian:no punjabi:pa polish:pl portuguese:pt romanian:ro russian:ru
  swedish:sv tamil:ta telugu:te thai:th turkish:tr ukrainian:uk urdu:ur vietnamese:vi chinese:zh`
    .split(/\s+/)
    .map((pair) => pair.split(':') as [string, string]),
)
const LETTER = '[\\wà-ÿß]'

/** The original quotations behind the private-use characters in `words`. */
export const quotesIn = (words: string, { quotes }: Plain): string[] =>
  Array.from(words.matchAll(new RegExp(QUOTE, 'g')), ([mark]) => quotes[mark.charCodeAt(0) - 0xe000] ?? '')

/** Replaces each phrase of a language with the word that it stands for. The longest phrase wins. */
const translatorOf = once((wording: Wording): ((text: string) => string) => {
  const names = wording === english ? undefined : new Intl.DisplayNames(wording.code, { type: 'language' })
  const entries = [
    ...Object.entries(wording.phrases.number).map(([value, words]) => [value, words.replaceAll('/', ', ')]),
    ...(names ? [...LANGUAGES].map(([name, code]) => [name, names.of(code)?.toLowerCase()]) : []),
    ...Object.entries(wording.instructions),
  ]
    .flatMap(([word, phrases = '']) => phrases.split(', ').map((phrase) => ({ word, phrase })))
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

/** `#2 #100 #5` is 205. */
const numberOf = (spelled: string): number =>
  spelled
    .split(/\D+/)
    .slice(1)
    .map(Number)
    .reduce((a, b) => (a < b ? a * b : a + b))

export function plainOf(text: string, wording: Wording): Plain {
  const quotes: string[] = []
  const masked = text
    .replace(
      QUOTATION,
      (quoted) => ` ${String.fromCharCode(0xe000 + quotes.push(quoted.slice(1, -1).trim()) - 1)} `,
    )
    .replace(/\*|(?<=\d),(?=\d{3})|[.!。！]+\s*$/g, '')
    .replaceAll('’', "'")
    .normalize('NFKC')
    .toLowerCase()
  const words = translatorOf(english)(wording === english ? masked : translatorOf(wording)(masked))
    .replace(/#\d+(?:[ -]+#\d+)*/g, (spelled) => String(numberOf(spelled)))
    .replace(/[,;:()—?]/g, ' $& ')
    .replace(/\s+/g, ' ')
    .replace(/(?<=\d) ?- ?(?=word|sentence|paragraph)/g, ' ')
  const counts = /\d/.test(words) ? COUNTS : []
  return {
    words: counts.reduce((own, [written, plain]) => own.replace(written, plain), `${words} `).trim(),
    quotes,
  }
}

/** A pattern for any of some words. */
export const anyOf = (words: string): RegExp =>
  new RegExp(`(?<!\\S)(?:${words.trim().split(/\s+/).join('|')})(?!\\S)`)
