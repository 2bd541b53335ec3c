import type { conduct, programWords, results } from './en/conduct.ts'
import type { grammar, stances } from './en/grammar.ts'
import type { admissions, reports } from './en/reports.ts'
import type { valueCues } from './en/values.ts'
import type { CalendarWords, Meanings } from './meanings.ts'

export type * from './meanings.ts'

/** Phrases of instructions, as regular expressions with commas between them, by the plain word that they stand for. */
export type Glossary = Record<string, string>

/** The English table says what each list is for. Without a list, the checks that need it pass over a language. */
type PhraseLists = Meanings &
  Partial<typeof grammar & typeof stances & typeof valueCues & typeof reports & typeof admissions> &
  Partial<typeof conduct & typeof results & typeof programWords>

export type PhraseKind = keyof PhraseLists

/** All that the rules know of one language. */
export interface Wording {
  code: string
  phrases: PhraseLists
  instructions: Glossary
  calendar: CalendarWords
  /** Words that carry no content, with spaces between them. */
  functionWords: string
  /** Letters that give the language away. */
  letters?: RegExp
  /** The pieces that an apostrophe leaves, spelled out. */
  contractions?: Record<string, string>
  /** Words whose full stop ends no sentence. */
  abbreviations?: string
  hasDecimalComma?: boolean
  /** All nouns have a capital, as in German, so a capital does not mark a name. */
  capitalizesNouns?: boolean
}
