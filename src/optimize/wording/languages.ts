import { english as englishRules } from '../../analysis/rules/wording/en/index.ts'
import { wordingOf } from '../../analysis/rules/wording/languages.ts'
import type { Wording } from '../../analysis/rules/wording/wording.ts'
import { german } from './de.ts'
import { english } from './en.ts'
import { spanish } from './es.ts'
import { french } from './fr.ts'
import type { PromptWording } from './wording.ts'
import { chinese } from './zh.ts'

const PROMPT_WORDINGS: Record<string, PromptWording> = {
  en: english,
  es: spanish,
  fr: french,
  de: german,
  zh: chinese,
}

/** The word tables for a prompt's language, if it has any: the analysis `rules`, and the optimizer's `own`. */
export function wordingsOf(prompt: string): { rules?: Wording; own?: PromptWording } {
  const rules = wordingOf(prompt, englishRules)
  return { rules, own: rules && PROMPT_WORDINGS[rules.code] }
}
