import { oncePerText } from '../../util/once.ts'
import { german } from './de/index.ts'
import { english } from './en/index.ts'
import { spanish } from './es/index.ts'
import { french } from './fr/index.ts'
import { identifyLanguage } from './identify.ts'
import type { Wording } from './wording.ts'
import { chinese } from './zh/index.ts'

export const WORDINGS: Wording[] = [english, chinese, spanish, german, french]

// Several rules ask about the same reply or task.
const languageOf = oncePerText(identifyLanguage, 20)

/** The table for a text's language. It is undefined if there is none, and `otherwise` if the text gives no sign. */
export function wordingOf(text: string, otherwise: Wording | undefined): Wording | undefined {
  const language = languageOf(text)
  return language ? WORDINGS.find(({ code }) => code === language) : otherwise
}

/** The table for a text's language, or else `usual`. A terse line often gives no sign of its own. */
export const wordingOrUsual = (text: string, usual: Wording = english): Wording =>
  wordingOf(text, usual) ?? usual
