import { once } from '../../util/once.ts'
import type { Tag } from '../wording/instruction-wording.ts'
import {
  buildLexicon,
  findPhrases,
  listsIn,
  type PhraseList,
  type Token,
  tokenize,
} from '../wording/lexicon.ts'
import type { Wording } from '../wording/wording.ts'

/** What a table says of a word or phrase in an instruction. */
export interface Sense {
  tags: Tag[]
  number?: number
  language?: string
}

type SenseKind = Tag | 'number' | 'language'

export function instructionLists({ phrases, instructions }: Wording): PhraseList<SenseKind>[] {
  const numbers = [phrases.number, instructions.counts].flatMap((number) => listsIn({ number }))
  return [
    ...listsIn<SenseKind>({ ...instructions.phrases, language: instructions.languages }),
    // Leave out zero, which is a negation ("zero emojis").
    ...numbers.filter(([, value]) => Number(value) > 0),
  ]
}

const instructionLexicon = once((wording: Wording) => buildLexicon(instructionLists(wording), wording.code))

/** Maps each start offset to the longest phrase there that `isWhole` accepts, with all its senses. */
export function longestPhrases(
  text: string,
  wording: Wording,
  isWhole: (start: number, end: number) => boolean,
): Map<number, Sense & { end: number }> {
  const tokens = tokenize(text, {})
  const longest = new Map<number, Sense & { end: number }>()
  for (const { kind, meaning, from, to } of findPhrases(tokens, instructionLexicon(wording))) {
    const { start } = tokens[from] as Token
    const { end } = tokens[to - 1] as Token
    let phrase = longest.get(start)
    if (end < (phrase?.end ?? 0) || !isWhole(start, end)) continue
    if (phrase?.end !== end) {
      phrase = { tags: [], end }
      longest.set(start, phrase)
    }
    if (kind === 'number') phrase.number = Number(meaning)
    else if (kind === 'language') phrase.language = meaning
    else phrase.tags.push(kind)
  }
  return longest
}
