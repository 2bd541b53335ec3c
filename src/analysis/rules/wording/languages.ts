import { once, oncePerText } from '../../../util/once.ts'
import { german } from './de/index.ts'
import { english } from './en/index.ts'
import { spanish } from './es/index.ts'
import { french } from './fr/index.ts'
import { identifyLanguage } from './identify.ts'
import type { Wording } from './wording.ts'
import { chinese } from './zh/index.ts'

const SAMPLE_LENGTH = 300
const MAX_WORDS = 20_000

export const WORDINGS: Wording[] = [english, chinese, spanish, german, french]

export const functionWordsOf = once(({ functionWords }: Wording) => new Set(functionWords.split(/\s+/)))

/** The table for a text's language. It is undefined if there is none, and `otherwise` if the text gives no sign. */
export function wordingOf(text: string, otherwise: Wording | undefined): Wording | undefined {
  const language = identifyLanguage(text)
  return language ? WORDINGS.find(({ code }) => code === language) : otherwise
}

/** The places in `WORDINGS` of the tables that know a word. */
const tablesOf = oncePerText(
  (word) =>
    WORDINGS.flatMap((wording, index) =>
      functionWordsOf(wording).has(word) || wording.letters?.test(word) ? index : [],
    ),
  MAX_WORDS,
)

/** The table that knows most of a text's words, or else `usual`. This is quick, and never rules a language out. */
export function wordingOrUsual(text: string, usual: Wording = english): Wording {
  const counts = WORDINGS.map(() => 0)
  for (const word of text
    .slice(0, SAMPLE_LENGTH)
    .toLowerCase()
    .match(/[a-zß-ÿ]{2,}|[\u4e00-\u9fff]/g) ?? [])
    for (const index of tablesOf(word)) counts[index] = (counts[index] ?? 0) + 1
  return (counts.some(Boolean) && WORDINGS[counts.indexOf(Math.max(...counts))]) || usual
}
