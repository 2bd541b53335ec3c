import type { InstructionWording } from '../wording/instruction-wording.ts'
import type { Author } from './blocks.ts'
import { BLANK } from './quoted.ts'
import { wordingOf } from './tables.ts'
import { has, is, isVerb, type Token, tokensOf } from './tokens.ts'

/** A sentence in the author's own voice. */
export interface Sentence {
  /** Verbatim. */
  text: string
  /** After those of the line that it completes, as an item under "Never:" does. */
  tokens: Token[]
  wording: InstructionWording
  /** What it stands under: nothing that narrows it, a topic, another thing than the reply, or a condition. */
  setting: Setting
}

type Setting = 'general' | 'topic' | 'other' | 'condition'

/** What a heading or a line that ends in a colon does to the lines under it. */
export interface Frame {
  setting: Setting | 'quoted'
  prefix: Token[]
}

const MAX_SENTENCE_TOKENS = 90
const STOP = /[.!?。！？]["”'’」]?$/

export const OPEN: Frame = { setting: 'general', prefix: [] }
export const QUOTED: Frame = { setting: 'quoted', prefix: [] }

export function frameOf(tokens: Token[]): Frame {
  const isKnown = !tokens.some((token) => token.isUnknown)
  if (has(tokens, 'example')) return QUOTED
  if (has(tokens, 'condition')) return { setting: 'condition', prefix: [] }
  if (has(tokens, 'other')) return { setting: 'other', prefix: [] }
  if (isKnown && has(tokens, 'not', 'term')) return { setting: 'general', prefix: tokens }
  if (has(tokens, 'not')) return { setting: 'condition', prefix: [] }
  if (has(tokens, 'work') && !has(tokens, 'general', 'reply', 'write')) return QUOTED
  return isKnown || has(tokens, 'general', 'reply') || is(tokens[0], 'write')
    ? OPEN
    : { setting: 'topic', prefix: [] }
}

/** Whether the words before a colon hand over a text, as "Summarize this:" and "Customer:" do. */
function handsOver(label: Token[], author: Author): boolean {
  if (is(label[0], 'speaker', 'example') && label.length <= (is(label[0], 'example') ? 4 : 1)) return true
  if (has(label, 'general', 'term', 'reply', 'start', 'end', 'not', 'must') && !has(label.slice(-2), 'work'))
    return false
  return has(label, 'source')
    ? author === 'user' || has(label, 'work')
    : is(label.at(-1), 'work') && !isVerb(label[0])
}

/** A line's sentences, up to any text that it hands over, and the frame that it opens. */
export function readLine(
  line: string,
  wording: InstructionWording,
  setting: Setting,
  prefix: Token[],
  author: Author,
): { sentences: Sentence[]; opens?: Frame } {
  const sentences: Sentence[] = []
  const add = (tokens: Token[]): void => {
    const [first, last] = [tokens[0], tokens.at(-1)]
    if (!first || !last || tokens.length > MAX_SENTENCE_TOKENS) return
    // Only a stretch with nothing blanked out of it can be quoted.
    const text = line
      .slice(first.start, last.start + last.text.length)
      .split(BLANK)
      .reduce((a, b) => (b.length > a.length ? b : a))
      .trim()
    const isAfterCase =
      author === 'prompt' && has(sentences.at(-1)?.tokens ?? [], 'condition', 'deliver', 'example')
    // A prompt may mix languages.
    const own = wordingOf(text, wording)
    const opening = sentences.length ? [] : prefix.filter(({ text }) => text !== ':' || has(prefix, 'term'))
    sentences.push({
      text,
      tokens: [...opening, ...(own === wording ? tokens : tokensOf(text, own))],
      wording: own,
      setting: isAfterCase && setting === 'general' ? 'topic' : setting,
    })
  }

  const tokens = tokensOf(line, wording)
  let from = 0
  for (const [index, token] of tokens.entries()) {
    const next = tokens[index + 1]
    if (token.text === ':' && index - from < MAX_SENTENCE_TOKENS) {
      const label = tokens.slice(from, index)
      const isHandover = next?.quote === undefined && handsOver(label, author)
      if (isHandover || !next) {
        add(label)
        return { sentences, opens: isHandover ? QUOTED : frameOf([...label, token]) }
      }
    }
    if (!next || endsSentence(token, next)) {
      add(tokens.slice(from, index + 1))
      from = index + 1
    }
  }
  return { sentences }
}

function endsSentence(token: Token, next: Token): boolean {
  if (!STOP.test(token.text) || is(token, 'example')) return false
  const isSpaced = next.start > token.start + token.text.length
  if (token.text.length === 1) return isSpaced || token.text > '\u007f'
  // A quotation or an abbreviation may end in a full stop in mid-sentence.
  return isSpaced && /^[A-Z]/.test(next.text)
}
