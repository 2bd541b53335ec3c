import { wordingOrUsual } from '../wording/languages.ts'
import type { Wording } from '../wording/wording.ts'
import type { Author } from './blocks.ts'
import { has, is, isVerb, type Lexeme, lexemesOf } from './lexemes.ts'
import { BLANK } from './quoted.ts'

/** A sentence in the author's own voice. */
export interface OwnSentence {
  /** Verbatim. */
  text: string
  /** The sentence's lexemes, preceded by those of a lead-in that it completes, such as "Never:". */
  lexemes: Lexeme[]
  wording: Wording
  /**
   * How its heading or lead-in narrows it: not at all, to a topic, to something
   * other than the reply, or by a condition.
   */
  setting: Setting
}

type Setting = 'general' | 'topic' | 'other' | 'condition'

/** What a heading or a line that ends in a colon does to the lines under it. */
export interface LeadIn {
  setting: Setting | 'quoted'
  prefix: Lexeme[]
}

const MAX_SENTENCE_LEXEMES = 90
const STOP = /[.!?。！？]["”'’」]?$/

export const OPEN: LeadIn = { setting: 'general', prefix: [] }
export const QUOTED: LeadIn = { setting: 'quoted', prefix: [] }

export function frameOf(lexemes: Lexeme[]): LeadIn {
  const isKnown = !lexemes.some((lexeme) => lexeme.isUnknown)
  if (has(lexemes, 'example')) return QUOTED
  if (has(lexemes, 'condition')) return { setting: 'condition', prefix: [] }
  if (has(lexemes, 'other')) return { setting: 'other', prefix: [] }
  if (isKnown && has(lexemes, 'not', 'term')) return { setting: 'general', prefix: lexemes }
  if (has(lexemes, 'not')) return { setting: 'condition', prefix: [] }
  if (has(lexemes, 'work') && !has(lexemes, 'general', 'reply', 'write')) return QUOTED
  return isKnown || has(lexemes, 'general', 'reply') || is(lexemes[0], 'write')
    ? OPEN
    : { setting: 'topic', prefix: [] }
}

/** Whether the words before a colon introduce quoted material, as "Summarize this:" and "Customer:" do. */
function handsOver(label: Lexeme[], author: Author): boolean {
  if (is(label[0], 'speaker', 'example') && label.length <= (is(label[0], 'example') ? 4 : 1)) return true
  if (has(label, 'general', 'term', 'reply', 'start', 'end', 'not', 'must') && !has(label.slice(-2), 'work'))
    return false
  return has(label, 'source')
    ? author === 'user' || has(label, 'work')
    : is(label.at(-1), 'work') && !isVerb(label[0])
}

/** A line's sentences, up to any quoted material. `opens` is set if the line is a lead-in to what follows. */
export function readLine(
  line: string,
  wording: Wording,
  setting: Setting,
  prefix: Lexeme[],
  author: Author,
): { sentences: OwnSentence[]; opens?: LeadIn } {
  const sentences: OwnSentence[] = []
  const add = (lexemes: Lexeme[]): void => {
    const [first, last] = [lexemes[0], lexemes.at(-1)]
    if (!first || !last || lexemes.length > MAX_SENTENCE_LEXEMES) return
    // Only a stretch with nothing blanked out of it can be quoted.
    const text = line
      .slice(first.start, last.start + last.text.length)
      .split(BLANK)
      .reduce((a, b) => (b.length > a.length ? b : a))
      .trim()
    const isAfterCase =
      author === 'prompt' && has(sentences.at(-1)?.lexemes ?? [], 'condition', 'deliver', 'example')
    // A prompt may mix languages.
    const own = wordingOrUsual(text, wording)
    const opening = sentences.length ? [] : prefix.filter(({ text }) => text !== ':' || has(prefix, 'term'))
    sentences.push({
      text,
      lexemes: [...opening, ...(own === wording ? lexemes : lexemesOf(text, own))],
      wording: own,
      setting: isAfterCase && setting === 'general' ? 'topic' : setting,
    })
  }

  const lexemes = lexemesOf(line, wording)
  let from = 0
  for (const [index, lexeme] of lexemes.entries()) {
    const next = lexemes[index + 1]
    if (lexeme.text === ':' && index - from < MAX_SENTENCE_LEXEMES) {
      const label = lexemes.slice(from, index)
      const isHandover = next?.quote === undefined && handsOver(label, author)
      if (isHandover || !next) {
        add(label)
        return { sentences, opens: isHandover ? QUOTED : frameOf([...label, lexeme]) }
      }
    }
    if (!next || endsSentence(lexeme, next)) {
      add(lexemes.slice(from, index + 1))
      from = index + 1
    }
  }
  return { sentences }
}

function endsSentence(lexeme: Lexeme, next: Lexeme): boolean {
  if (!STOP.test(lexeme.text) || is(lexeme, 'example')) return false
  const isSpaced = next.start > lexeme.start + lexeme.text.length
  if (lexeme.text.length === 1) return isSpaced || lexeme.text > '\u007f'
  // A quotation or an abbreviation may end in a full stop in mid-sentence.
  return isSpaced && /^[A-Z]/.test(next.text)
}
