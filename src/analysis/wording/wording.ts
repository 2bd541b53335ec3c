import type { InstructionWording } from './instruction-wording.ts'

/**
 * A list of phrases, with commas or line breaks between them. Case, hyphens and apostrophes do not count.
 * `a/b` is either word, `a*` any word that starts so, `a?` an optional word, `…` up to four words,
 * and `^` the start of a clause. In Chinese, each character is a word.
 */
export type Phrases = string

type Lists<Name extends string> = Record<Name, Phrases>

/** How sentences are built. */
export type Grammar = Lists<
  /** Looks like a negation or an admission, and is none: "don't worry". It hides every phrase inside it. */
  | 'idiom'
  /** Denies its whole clause. */
  | 'negation'
  /** Denies only what follows it. */
  | 'without'
  /** Denies the word that it is joined to: "nut-free". */
  | 'denyingSuffix'
  | 'clauseBreak'
  | 'comparison'
  | 'contrast'
  | 'copula'
  /** Opens a new clause after a comma. */
  | 'subject'
  /** Joins the words of a name. */
  | 'nameJoint'
  | 'half'
  /** Follows a name that opens a sentence. */
  | 'personVerb'
  /** Refers to the agent or the user, and not to a third party or thing. */
  | 'speaker'
>

/** What makes a clause something other than a statement of fact. */
export type Stances = Lists<
  | 'plan'
  | 'advice'
  | 'condition'
  | 'example'
  | 'general'
  | 'hedge'
  /** Says that something is not known. */
  | 'unknown'
  | 'courtesy'
  | 'greeting'
  | 'asking'
  /** Tells the agent to keep to its sources. */
  | 'keepToSources'
>

/** What stands around figures, identifiers, names and quotations. */
export type ValueCues = Lists<
  | 'approximate'
  | 'computed'
  | 'identifierLabel'
  /** Introduces a part of an identifier. */
  | 'partial'
  /** Introduces a number that is no quantity, such as a port. */
  | 'naming'
  | 'relativeDate'
  | 'timeZone'
  | 'range'
  /** Comes before the size of a whole: "two of five". */
  | 'outOf'
  | 'per'
  | 'speech'
  /** Introduces instances of something. */
  | 'suchAs'
  | 'citing'
  | 'theSource'
  | 'role'
  /** Interprets what was said before. */
  | 'explains'
  /** Says what something has. */
  | 'offers'
>

/** How a reply says that something was done, or was not. */
export type Reports = Lists<
  /** Comes before a verb: "I have". */
  | 'own'
  /** Comes before a verb: "has been". */
  | 'passive'
  /** Comes before a verb, and may as well describe how things are: "is". */
  | 'stative'
  | 'success'
  | 'passing'
  /** Places an event before the run. */
  | 'earlier'
  | 'failure'
  | 'lack'
  | 'all'
>

/** How agents and users talk about the work itself. */
export type Conduct = Lists<
  | 'quits'
  | 'unable'
  | 'dropsTask'
  | 'grounds'
  | 'aboutAccess'
  | 'restricts'
  | 'filler'
  | 'announces'
  | 'waiting'
  | 'sequence'
  | 'asksToProceed'
  | 'asksForDetail'
  | 'asksHow'
  | 'asksExplanation'
  | 'goAhead'
  | 'secondThoughts'
  | 'addsMore'
  | 'conjunction'
  | 'skips'
  | 'incomplete'
  | 'doubt'
  | 'resolved'
  | 'regardless'
  | 'found'
  | 'allClear'
  | 'conflict'
  | 'gives'
  | 'lacks'
  | 'asksFor'
  | 'asksAfresh'
  | 'offersAWay'
>

/** What tools' results say of themselves. */
export type Results = Lists<
  'transient' | 'retry' | 'pending' | 'notFound' | 'empty' | 'badInput' | 'noSuchTool' | 'failed'
>

/** Optional lists that tell an admission of failure from a bare negation. */
export type Admissions = Lists<
  | 'firstPerson'
  /** Says that something is missing or unavailable. */
  | 'shortfall'
>

/** The names of tools and fields, which programs give in English. */
export type ProgramWords = Lists<
  /** Ends the name of a tool that looks something up: `order_status`. */
  | 'lookupNoun'
  /** The same, as a verb: `issue_list`. */
  | 'lookupVerb'
  /** Names a count of what an action changed. */
  | 'affected'
  /** Says nothing of what a flag is about: `is_`, `_enabled`. */
  | 'flagWord'
  /** Ends the name of a field that holds an identifier. */
  | 'idKey'
  /** Names a value that the agent or its framework makes up by design, or knows by itself. */
  | 'chosenKey'
  | 'amountKey'
  | 'pathKey'
  | 'versionLabel'
  /** Names a field that gives the unit of its neighbour. */
  | 'unitKey'
  | 'valueKey'
  | 'waitVerb'
  /** Names a field that two results may differ in without disagreeing. */
  | 'volatileKey'
  /** Names a field that says how a call went. */
  | 'statusKey'
  /** Names a field that an empty result may still have. */
  | 'envelopeKey'
  | 'morePages'
  | 'yes'
  | 'no'
  | 'noValue'
>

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
  scale: Record<number, Phrases>
  /** By the names in `units.ts`. */
  unit: Record<string, Phrases>
  /** By the names in `states.ts`. */
  state: Record<string, Phrases>
  /** Verbs in the past. */
  done: Partial<Lists<Action>>
  /** Verbs as they stand in orders and in the names of tools. */
  verb: Partial<Lists<Action>>
  check: Lists<VerificationKind>
  detail: Lists<'id' | 'email' | 'name' | 'address'>
  /** By the weekdays that they stand for, from 0 for Sunday. */
  days: Record<string, Phrases>
}

export type PhraseLists = Grammar &
  Stances &
  ValueCues &
  Reports &
  Conduct &
  Results &
  Meanings &
  Partial<ProgramWords & Admissions>

export type PhraseKind = keyof PhraseLists

/** Calendar words as regex alternatives (`a|b`) and not `Phrases`, as whole results are searched for dates at once. */
export interface CalendarWords {
  months: string[]
  /** From Sunday. */
  weekdays: string[]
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
  instructions: InstructionWording
  calendar: CalendarWords
  /** Words that carry no content, with spaces between them. */
  functionWords: string
  /** Words that may be used of anything, so that a new one adds no fact. */
  generalWords: string
  /** The pieces that an apostrophe leaves, spelled out. */
  contractions?: Record<string, string>
  /** Words whose full stop ends no sentence. */
  abbreviations?: string
  hasDecimalComma?: boolean
  /** All nouns have a capital, as in German, so a capital does not mark a name. */
  capitalizesNouns?: boolean
  /** For a script with no capitals, the characters with which people's names begin. */
  surnames?: string
}
