import { once } from '../../util/once.ts'
import { english } from '../wording/en/index.ts'
import type { Tag } from '../wording/instruction-wording.ts'
import { WORDINGS, wordingOf } from '../wording/languages.ts'
import { CLAUSE_START, parseSlot, splitPhrases } from '../wording/phrases.ts'
import type { Phrases, Wording } from '../wording/wording.ts'
import { LENGTH_UNITS, TEXT_ELEMENTS } from './measures.ts'

/** Every instruction that can be checked has a quotation, a language, one of these, or an order about a tool. */
const CUES = [
  ...Object.keys(LENGTH_UNITS),
  ...Object.keys(TEXT_ELEMENTS),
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
const OPENING_QUOTE = /["“„「«`]|(?:^|\W)['‘]/

/**
 * The characters that the lexicon ignores between words.
 * Collapsing them to one space keeps the cue pattern quick to compile.
 */
const SPACING = /[ \t\u00a0'’*-]+/g

/** A regex source for a phrase up to its first gap or optional word, which is enough for a pre-check. */
function patternOf(phrase: string[]): string {
  const patterns: string[] = []
  for (const written of phrase) {
    if (written === CLAUSE_START) continue
    const { words, prefixes, isGap, isOptional } = parseSlot(written)
    if (isGap || isOptional) break
    const choices = [...words, ...prefixes].join('/').replace(/[.+()[\]{}|$\\]/g, '\\$&')
    patterns.push(choices.includes('/') ? `(?:${choices.replaceAll('/', '|')})` : choices)
  }
  // Signs and Chinese characters have no spaces around them.
  return patterns.join(' ').replace(/ ?(\\.|[\u3040-\u9fff]) ?/g, '$1')
}

function cuesOf({ code, instructions: { phrases, languages } }: Wording): string {
  const anyOf = (lists: (Phrases | undefined)[]): string =>
    splitPhrases(lists.join(), code).map(patternOf).join('|')
  const order = `(?:${anyOf([phrases.not, phrases.always, phrases.must])})[^.\\n]{0,12}(?:${anyOf([phrases.use, phrases.call])})`
  return `${anyOf([...CUES.map((tag) => phrases[tag]), ...Object.values(languages)])}|${order}`
}

const patternFor = once((wording: Wording): RegExp => new RegExp(`(?<![a-z])(?:${cuesOf(wording)})`))

/** Whether a text may hold an instruction. This cheap test spares most texts from being parsed. */
export function mayInstruct(text: string): boolean {
  if (OPENING_QUOTE.test(text)) return true
  const plain = text.toLowerCase().replace(SPACING, ' ')
  // A text that is English from the start and has no foreign letter is taken to stay English.
  const isEnglish = !/[^\s -~]/.test(text) && wordingOf(text, undefined) === english
  return (isEnglish ? [english] : WORDINGS).some((wording) => patternFor(wording).test(plain))
}
