import { withoutCode } from '../grounding/mention.ts'
import { eachReply, type InstructionReader, isNegated } from './instruction.ts'

const LANGUAGE =
  /\b(?:respond|reply|answer|write|speak|responses?|replies|answers)\b[\w ]{0,30}? in (?:simplified |traditional |plain )?(english|chinese|japanese|korean|russian|spanish|french|german)\b(?! or)|(?:用|使用|以)(?:简体)?(中文|英文|英语|日语)(?:来|进行)?(?:回答|回复|作答|交流|输出)/i
const LANGUAGE_NAMES: Record<string, string> = {
  中文: 'chinese',
  英文: 'english',
  英语: 'english',
  日语: 'japanese',
}
/** What gives each language away: its script, or its commonest words. */
const LANGUAGE_MARKS: Record<string, RegExp> = {
  english: /\b(?:the|and|is|are|was|you|your|of|to|has|have|it|with|for|this|that)\b/gi,
  spanish: /(?<![\p{L}'])(?:el|los|las|es|está|su|y|para|con|por|una|del|ha|sido)(?!\p{L})/giu,
  french: /(?<![\p{L}'])(?:le|les|est|vous|votre|et|pour|avec|une|des|été|je)(?!\p{L})/giu,
  german: /(?<![\p{L}'])(?:der|die|das|ist|und|sie|ihre|nicht|mit|für|wurde|ein)(?!\p{L})/giu,
  russian: /[\u0400-\u04ff]{2,}/g,
  korean: /[\uac00-\ud7a3]{2}/g,
  japanese: /[\u3040-\u30ff]/g,
  chinese: /[\u4e00-\u9fff]{2}/g,
}

export const language: InstructionReader = (sentence) => {
  const match = LANGUAGE.exec(sentence)
  if (!match || isNegated(sentence, match.index)) return undefined
  const wanted = LANGUAGE_NAMES[match[2] ?? ''] ?? match[1]?.toLowerCase()
  return eachReply((text) => {
    const prose = withoutCode(text)
    const counts = Object.entries(LANGUAGE_MARKS).map(([name, marks]) => ({
      name,
      count: prose.match(marks)?.length ?? 0,
    }))
    const countOf = (language: string | undefined): number =>
      counts.find(({ name }) => name === language)?.count ?? 0
    // Japanese is written partly in Chinese characters.
    const own = countOf(wanted) + (wanted === 'japanese' && countOf(wanted) ? countOf('chinese') : 0)
    const other = counts.find(
      ({ name, count }) => count >= 2 && count > own * 4 && !isNameOnly(prose, name, wanted),
    )
    return other && [text, `looks ${other.name.charAt(0).toUpperCase()}${other.name.slice(1)}`]
  })
}

/** A name in another script, within words that may well be in the right language. */
function isNameOnly(prose: string, found: string, wanted: string | undefined): boolean {
  const isLatin = (name = ''): boolean => /english|spanish|french|german/.test(name)
  if (isLatin(found) || !isLatin(wanted)) return false
  return (prose.match(/[a-z]{2,}/gi)?.length ?? 0) >= (prose.match(LANGUAGE_MARKS[found] ?? '')?.length ?? 0)
}
