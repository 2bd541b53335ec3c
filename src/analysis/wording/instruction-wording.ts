import type { roles } from './en/instructions.ts'
import type { Phrases } from './wording.ts'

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

/** The role of a word in an instruction. A word with no role is unknown, and may make a rule skip the clause. */
export type Tag = keyof typeof roles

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
