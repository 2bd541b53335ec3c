import { once, oncePerText } from '../../../util/once.ts'
import { german } from './de/index.ts'
import { english } from './en/index.ts'
import { spanish } from './es/index.ts'
import { french } from './fr/index.ts'
import { identifyLanguage } from './identify.ts'
import type { Wording } from './wording.ts'
import { chinese } from './zh/index.ts'

const SAMPLE_LENGTH = 300

export const WORDINGS: Wording[] = [english, chinese, spanish, german, french]

export const functionWordsOf = once(({ functionWords }: Wording) => new Set(functionWords.split(/\s+/)))

/** The table for a text's language. It is undefined if there is none, and `otherwise` if the text gives no sign. */
export function wordingOf(text: string, otherwise: Wording | undefined): Wording | undefined {
  const language = identifyLanguage(text)
  return language ? WORDINGS.find(({ code }) => code === language) : otherwise
}

const likeliest = oncePerText((sample): Wording | undefined => {
  const words = sample.toLowerCase().match(/[a-zß-ÿ]{2,}|[\u4e00-\u9fff]/g) ?? []
  const counts = WORDINGS.map(
    (wording) =>
      words.filter((word) => functionWordsOf(wording).has(word) || wording.letters?.test(word)).length,
  )
  return counts.some(Boolean) ? WORDINGS[counts.indexOf(Math.max(...counts))] : undefined
})

/** The table that knows most of a text's words, or else `usual`. This is quick, and never rules a language out. */
export const wordingOrUsual = (text: string, usual: Wording = english): Wording =>
  likeliest(text.slice(0, SAMPLE_LENGTH)) ?? usual
