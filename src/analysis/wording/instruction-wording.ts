import type { Phrases } from './wording.ts'

/** The role of a word in an instruction. A word with no role is unknown, and may make a rule skip the clause. */
export type WordRole =
  // Verbs
  /** Asks for a piece of writing: write, summarize. */
  | 'write'
  /** Any other verb that opens a request: explain, keep. */
  | 'request'
  /** Puts words in the text: say, include. */
  | 'include'
  | 'use'
  | 'call'
  | 'appear'
  | 'start'
  | 'end'
  | 'wrap'
  | 'repeat'
  /** Sends the writing somewhere other than the reply: save, send. */
  | 'deliver'
  /** Makes a statement, unlike "must be", which makes a demand. */
  | 'is'
  // Mood
  | 'must'
  | 'not'
  /** Forbids what came before it: "is not allowed". */
  | 'banned'
  | 'always'
  | 'only'
  /** A condition or a hedge, either of which leaves the choice to the agent. */
  | 'condition'
  /** Opens an exception to the sentence before. */
  | 'exception'
  | 'example'
  /** Opens words that take nothing away from the instruction: even if. */
  | 'concession'
  // What is spoken of
  /** The reply, or the act of replying. */
  | 'reply'
  /** A piece of writing, which may or may not be the reply: essay, e-mail. */
  | 'work'
  /** A part of the reply, or something else altogether: each, subject line, argument. */
  | 'other'
  /** Points at text that was handed over: following, attached. */
  | 'source'
  /** A label in a transcript. */
  | 'speaker'
  /** Heads instructions that hold everywhere: style, rules. */
  | 'general'
  | 'you'
  | 'youAre'
  | 'your'
  | 'it'
  /** Announces literal words: word, phrase. */
  | 'term'
  | 'letter'
  | 'question'
  | 'verbatim'
  // Quantities
  | 'atLeast'
  | 'atMost'
  | 'over'
  | 'under'
  | 'exactly'
  | 'roughly'
  | 'orMore'
  | 'orLess'
  /** Joins the ends of a range. */
  | 'to'
  | 'times'
  | 'numberOf'
  /** Asks for a longer reply, without a number. */
  | 'longer'
  // Forms
  | 'lowercase'
  | 'capitals'
  | 'allCaps'
  | 'json'
  | 'plainText'
  | 'quotes'
  | 'title'
  | 'postscript'
  // Tools
  | 'tool'
  | 'oneAtATime'
  | 'parallel'
  | 'consent'
  | 'waiver'
  | 'before'
  /** Narrows a rule about a tool to some uses of it. */
  | 'purpose'
  | 'asksConsent'
  | 'agrees'
  // Joints
  | 'and'
  | 'or'
  /** Introduces a form or a language: in, as, using. */
  | 'in'
  /** Opens a phrase that adds to the clause before: using, without. */
  | 'modifier'
  /** Opens an instruction after its reason. */
  | 'therefore'
  /** Opens a further step. */
  | 'nextStep'
  | 'the'
  | 'preposition'
  /** Opens a description or a reason, which does not narrow the instruction: that, about, because. */
  | 'aside'
  /** Changes nothing about what is asked. */
  | 'filler'

/** What a text is measured in. */
export type LengthUnit = 'word' | 'character' | 'sentence' | 'paragraph' | 'line' | 'section'

/** What can be found in a text, and so be counted or forbidden. */
export type TextElement =
  | 'bullet'
  | 'list'
  | 'heading'
  | 'table'
  | 'highlight'
  | 'markdown'
  | 'codeBlock'
  | 'link'
  | 'emoji'
  | 'hashtag'
  | 'placeholder'
  | 'capitalWord'
  | 'comma'
  | 'semicolon'
  | 'exclamation'
  | 'questionMark'
  | 'emDash'
  | 'ellipsis'
  | 'parenthesis'

export type Tag = WordRole | LengthUnit | TextElement

/**
 * How one language words instructions. Without a list, the instructions that need it go unchecked.
 * The longest phrase wins, so "no more than" is not read as "no". One phrase may be in several lists.
 * Contractions are not spelled out, as "user's" is not "user is": "don't" is `don t`.
 */
export interface InstructionWording {
  phrases: Partial<Record<Tag, Phrases>>
  /** Number words used only in instructions (once, a dozen), by value. `Wording.phrases.number` has the rest. */
  counts: Record<number, Phrases>
  /** By ISO 639-1 code. */
  languages: Record<string, Phrases>
}
