/**
 * A list of phrases, with commas or line breaks between them. Case, hyphens and apostrophes do not count.
 * `a/b` is either word, `a*` any word that starts so, `a?` an optional word, `…` up to four words,
 * and `^` the start of a clause. In Chinese, each character is a word.
 */
export type Phrases = string

type Lists<Name extends string> = Record<Name, Phrases>

export type Action =
  | 'send'
  | 'cancel'
  | 'book'
  | 'pay'
  | 'delete'
  | 'release'
  | 'push'
  | 'merge'
  | 'commit'
  | 'install'
  | 'restart'
  | 'switch'
  | 'approve'
  | 'create'
  | 'change'
  | 'finish'
  | 'run'
  | 'read'

export type VerificationKind = 'test' | 'build' | 'lint'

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
  /** Verbs as they stand in orders and in the names of tools. */
  verb?: Partial<Lists<Action>>
  check: Lists<VerificationKind>
  detail?: Lists<'id' | 'email' | 'name' | 'address'>
}

/** Calendar words as regex alternatives (`a|b`) and not `Phrases`, as whole results are searched for dates at once. */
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
