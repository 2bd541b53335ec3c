import type { conduct, programWords, results } from './en/conduct.ts'
import type { grammar, stances } from './en/grammar.ts'
import type { checks, done, reports } from './en/reports.ts'
import type { valueCues } from './en/values.ts'

/**
 * A list of phrases, with commas or line breaks between them. Case, hyphens and apostrophes do not count.
 * `a/b` is either word, `a*` any word that starts so, `a?` an optional word, `…` up to four words,
 * and `^` the start of a clause. In Chinese, each character is a word.
 */
export type Phrases = string

/** Maps each word that the instruction patterns use to its synonyms, as comma-separated regular expressions. */
export type Glossary = Record<string, string>

type Lists<Name extends string> = Record<Name, Phrases>

export type Action = keyof typeof done
export type VerificationKind = keyof typeof checks

/** Lists in which each phrase also has a meaning. The meanings are the same in every language. */
export interface Meanings {
  /** By value. */
  number: Record<number, Phrases>
  /** By the names in `units.ts`. */
  unit: Record<string, Phrases>
  /** By the names in `states.ts`. */
  state: Record<string, Phrases>
  /** Verbs in the past. */
  done: Partial<Lists<Action>>
  /** Verbs as they appear in orders and in the names of tools. */
  verb?: Partial<Lists<Action>>
  check: Lists<VerificationKind>
  detail?: Lists<'id' | 'email' | 'name' | 'address'>
}

/** The English table documents each list. If a language lacks a list, the checks that need it skip that language. */
type PhraseLists = Meanings &
  Partial<typeof grammar & typeof stances & typeof valueCues & typeof reports> &
  Partial<typeof conduct & typeof results & typeof programWords>

export type PhraseKind = keyof PhraseLists

/** Words for dates and times. These are regex alternatives (`a|b`), so that a whole result can be searched at once. */
export interface CalendarWords {
  months: string[]
  /** What may follow a day's number. */
  daySuffix: string
  /** What may stand between a day, a month and a year. */
  joiner: string
  morning: string
  afternoon: string
  /** What may follow an hour. */
  hourSuffix: string
  noon: string
  midnight: string
}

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
  /** Expansions for the parts of a contraction, such as `'ll` to "will". */
  contractions?: Record<string, string>
  /** Words whose full stop ends no sentence. */
  abbreviations?: string
  hasDecimalComma?: boolean
  /** All nouns have a capital, as in German, so a capital does not mark a name. */
  capitalizesNouns?: boolean
}
