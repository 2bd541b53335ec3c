import { once } from '../../../util/once.ts'
import { german } from './de.ts'
import { english } from './en/index.ts'
import { spanish } from './es.ts'
import { french } from './fr.ts'
import { identifyLanguage } from './identify.ts'
import type { Wording } from './wording.ts'
import { chinese } from './zh.ts'

const SAMPLE_LENGTH = 300

export const WORDINGS: Wording[] = [english, chinese, spanish, german, french]

export const functionWordsOf = once(({ functionWords }: Wording) => new Set(functionWords.split(/\s+/)))

/** The table for a text's language. Returns undefined if it has no table, and `otherwise` if it is unclear. */
export function wordingOf(text: string, otherwise: Wording | undefined): Wording | undefined {
  const language = identifyLanguage(text)
  return language ? WORDINGS.find(({ code }) => code === language) : otherwise
}

/** A quick guess at a text's language: the table that matches the most words, or else `usual`. */
export function wordingOrUsual(text: string, usual: Wording = english): Wording {
  const sample = text.slice(0, SAMPLE_LENGTH).toLowerCase()
  const words: string[] = sample.match(/[a-zß-ÿ]{2,}|[\u4e00-\u9fff]/g) ?? []
  const isAscii = !/[ß-\u9fff]/.test(sample)
  const counts = WORDINGS.map((wording) => {
    const known = functionWordsOf(wording)
    return words.filter((word) => known.has(word) || (!isAscii && wording.letters?.test(word))).length
  })
  return (counts.some(Boolean) && WORDINGS[counts.indexOf(Math.max(...counts))]) || usual
}
