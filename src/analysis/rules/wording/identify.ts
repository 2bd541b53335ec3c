import { createRequire } from 'node:module'
import { fileURLToPath } from 'node:url'
import { blankFences } from '../../../util/markdown.ts'
import { oncePerText } from '../../../util/once.ts'

const HEAD_LENGTH = 600
const DATA = /^\s*(?:\{\s*["'}]|\[\s*[{["'\d\]])/
/** Code, links, identifiers, and names, which are words with a capital in mid-sentence. */
const NOT_PROSE =
  /`[^`\n]*`|<[^<>\n]*>|\w*:\/\/\S+|\b\w+(?:[@_/.]\w+)+|\b\w*\d\w*|(?<=[a-zà-ÿ,] )[A-Z][a-zà-ÿ]+(?: [A-Z][a-zà-ÿ]+)+/g
const QUOTATION = /"[^"\n]*"|“[^”\n]*”|„[^“”\n]*[“”]|«[^»\n]*»|「[^」\n]*」/g
const ONLY_ENGLISH =
  /\b(?:the|and|you|your|with|this|that|have|from|which|what|would|should|there|been|not|could|it|can|were|they|our|please|done|now|successfully|unable)\b/gi
const CHARACTERS_PER_SIGN = 60
const OTHER_SCRIPT = /[\u0370-\u1dff\u3040-\ud7a3]/g

// The detector is slow to load, so plain English is recognized without it.
const load = createRequire(import.meta.url)

/** The ISO 639-1 code of a text's language, or undefined if the language is unclear. */
export const identifyLanguage = oncePerText((text): string | undefined => {
  const head = DATA.test(text) ? '' : blankFences(text.slice(0, HEAD_LENGTH)).replace(NOT_PROSE, ' ')
  // Quotations decide the language only when there is almost no other text.
  const own = head.replace(QUOTATION, ' ')
  let prose = (own.trim().length < head.length / 5 ? head : own).replace(/\s+/g, ' ').trim()
  const count = (pattern: RegExp): number => prose.match(pattern)?.length ?? 0
  // Text in other scripts often includes Latin terms, so Latin words count for less unless they form English.
  const isOtherScript = count(OTHER_SCRIPT) > count(/[a-z]+/gi) * (count(ONLY_ENGLISH) ? 2 : 0.6)
  if (isOtherScript) prose = prose.replace(/[a-z]+/gi, '')
  else if (count(ONLY_ENGLISH) * CHARACTERS_PER_SIGN > prose.length) return 'en'
  else if (!/[a-z]{6}|\S \S/i.test(prose)) return undefined
  if (isOtherScript && /^[^\u3040-\u30ff]*[\u4e00-\u9fff][^\u3040-\u30ff]*$/.test(prose)) return 'zh'
  const { eld }: typeof import('eld/extrasmall') = load(fileURLToPath(import.meta.resolve('eld/extrasmall')))
  const result = eld.detect(prose)
  return (isOtherScript || result.isReliable() ? result.language : '') || undefined
})
