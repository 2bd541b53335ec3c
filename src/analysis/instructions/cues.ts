import type { InstructionWording, Phrases, Tag } from '../wording/instruction-wording.ts'
import { MARKS, UNITS } from './measures.ts'
import { WORDINGS } from './tables.ts'

/** Every instruction that can be checked has a quotation, a language, one of these, or an order about a tool. */
const CUES = [
  ...Object.keys(UNITS),
  ...Object.keys(MARKS),
  ...([
    'term',
    'letter',
    'repeat',
    'longer',
    'lowercase',
    'capitals',
    'allCaps',
    'json',
    'plainText',
  ] as const),
  ...(['quotes', 'title', 'postscript', 'oneAtATime', 'parallel', 'consent'] as const),
] as Tag[]
const QUOTATION = `["“„「«\`]|(?:^|\\W)['‘]`

/** Without their endings, as the start of a word is enough here. */
const anyOf = (lists: (Phrases | undefined)[]): string =>
  lists
    .filter(Boolean)
    .join(', ')
    .replace(/\/[^,]*/g, '')
    .replaceAll('.', '\\.')
    .replaceAll("'", "['’]")
    .replaceAll(', ', '|')

function cuesOf({ phrases, languages }: InstructionWording): string {
  const order = `(?:${anyOf([phrases.not, phrases.always, phrases.must])})[^.\\n]{0,12}(?:${anyOf([phrases.use, phrases.call])})`
  return `${anyOf([...CUES.map((tag) => phrases[tag]), ...Object.values(languages)])}|${order}`
}

let pattern: RegExp | undefined

/** One cheap test, so that most texts are never read word by word. */
export function mayInstruct(text: string): boolean {
  pattern ??= new RegExp(`${QUOTATION}|(?<![a-z])(?:${WORDINGS.map(cuesOf).join('|')})`)
  return pattern.test(text.toLowerCase())
}
