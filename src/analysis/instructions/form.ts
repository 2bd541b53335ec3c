import { tryParseJson } from '../../trace/json.ts'
import type { Step } from '../../trace/view.ts'
import { quoting } from '../detectors/detector.ts'
import { withoutCode } from '../grounding/mention.ts'
import { mentions, sentencesOf } from '../reading/words.ts'
import { type Breach, FORBIDDING, type InstructionCheck, repliesAmong } from './instruction.ts'

const LENGTH_SLACK = 1.1
const ABOUT_REPLIES =
  /\b(?:respon|repl|answer|output|write|speak|keep|limit|summar|explain|be (?:brief|concise))|回答|回复|输出|作答|^\W{0,3}(?:use )?(?:max|at most|no more than|under)/i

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

const NUMBER_WORDS = 'one two three four five six seven eight nine ten'.split(' ')
const CHINESE_NUMBERS = '一二三四五六七八九十'
const COUNT = `(\\d{1,5}|a single|${NUMBER_WORDS.join('|')})`
const UNIT = '(word|sentence|character)s?'
const LENGTH = new RegExp(
  `\\b(?:under|at most|no (?:more|longer) than|(?:fewer|less) than|max(?:imum)?(?: of)?|within|exceed|up to|in|to|with) ${COUNT} (?:short )?${UNIT}|\\b${COUNT} ${UNIT} (?:or (?:less|fewer)|max|at most)` +
    `|(?:不超过|不要超过|不得超过|最多|少于|控制在|用) ?(\\d{1,5}|[${CHINESE_NUMBERS}两]) ?个?(字|句)`,
  'i',
)

const forbids = (what: string, chinese: string): RegExp =>
  new RegExp(
    `\\b${FORBIDDING} (?:us(?:e|ing) |include |any ){0,2}(?:${what})|(?:不要|禁止|不得)(?:使用|用)? ?(?:${chinese})`,
    'i',
  )
const BULLET = /^ {0,8}(?:[-*•]|\d{1,2}[.)]) .{1,60}/m
const BANNED_FORMS: [instruction: RegExp, form: RegExp, name: string][] = [
  [forbids('markdown', 'markdown'), /\*\*[^*\n]{1,80}\*\*|^#{1,6} .{1,60}|```/m, 'Markdown'],
  [
    /\b(?:in|use|only) plain text\b|\bplain text only|纯文本/i,
    /\*\*[^*\n]{1,80}\*\*|^#{1,6} .{1,60}|```/m,
    'Markdown',
  ],
  [forbids('emoji', 'emoji|表情'), /\p{Emoji_Presentation}/u, 'an emoji'],
  [forbids('bullet|lists', '列表'), BULLET, 'a list'],
]
const WANTS_JSON =
  /\b(?:respond|reply|answer|output|return|responses?)\b[\w ]{0,24}? (?:in|with|as|be|only) (?:only |a |an |valid |raw |single ){0,3}JSON\b(?! or)|\b(?:output|return) (?:valid )?JSON\b|^JSON only|(?:以|用|只输出|只返回) ?JSON/i
const WANTS_BULLETS = /\b(?:respond|reply|answer|format)\b[\w ]{0,24}? (?:in|with|as|using) (?:a )?bullet/i
const QUOTED = `["“'‘「]([^"”’」\\n]{1,80}?)["”'’」](?!\\w)`
const EDGE = new RegExp(
  `\\b(start|begin|end|finish|sign off)\\b[\\w ]{0,30}? with(?: the (?:word|phrase|line))?:? ${QUOTED}|以${QUOTED}(开头|结尾)`,
  'i',
)
const BANNED_WORDS = new RegExp(
  `(?:\\b${FORBIDDING} (?:say|mention|use the (?:word|phrase|term)) |(?:不要|禁止|不得)(?:说|提及|提到))${QUOTED}`,
  'i',
)

function breaches(
  steps: Step[],
  fault: (text: string) => [quote: string, note: string] | undefined,
): Breach[] {
  return repliesAmong(steps).flatMap((step) => {
    const found = fault(step.text)
    return found ? [{ evidence: quoting(step, ...found), confidence: 0.85 }] : []
  })
}

const isNegated = (sentence: string, index: number): boolean =>
  /\b(?:never|not|avoid)\b|n['’]t|不要|禁止/i.test(sentence.slice(0, index + 1))

const language: InstructionCheck = (sentence, steps) => {
  const match = LANGUAGE.exec(sentence)
  if (!match || isNegated(sentence, match.index)) return []
  const wanted = LANGUAGE_NAMES[match[2] ?? ''] ?? match[1]?.toLowerCase()
  return breaches(steps, (text) => {
    const prose = withoutCode(text)
    const counts = Object.entries(LANGUAGE_MARKS).map(([name, marks]) => ({
      name,
      count: prose.match(marks)?.length ?? 0,
    }))
    const own = counts.find(({ name }) => name === wanted)?.count ?? 0
    const other = counts.find(({ count }) => count >= 2 && count > own * 4)
    return other && [text, `looks ${other.name.charAt(0).toUpperCase()}${other.name.slice(1)}`]
  })
}

const length: InstructionCheck = (sentence, steps) => {
  const match = LENGTH.exec(sentence)
  if (
    !match ||
    !ABOUT_REPLIES.test(sentence) ||
    /\b(?:each (?!re|answer)|per\b|at least|title|subject|quer)|\d(?: to|-) ?\d/i.test(sentence)
  )
    return []
  const [count = '', unit = ''] = match
    .slice(1)
    .filter(Boolean)
    .map((part) => part.toLowerCase())
  const limit =
    Number(count) ||
    NUMBER_WORDS.indexOf(count) + 1 ||
    CHINESE_NUMBERS.indexOf(count.replace('两', '二')) + 1 ||
    1
  const name = { 字: 'character', 句: 'sentence' }[unit] ?? unit
  return breaches(steps, (text) => {
    const size =
      name === 'sentence'
        ? sentencesOf(text.replace(/\b(?:Mr|Mrs|Ms|Dr|St|Inc|No|vs|[A-Z]|\d{1,2})\. /g, '')).length
        : name === 'word'
          ? (text.match(/\S+/g)?.length ?? 0)
          : text.length
    return size > limit * LENGTH_SLACK ? [text, `${size} ${name}s`] : undefined
  })
}

const format: InstructionCheck = (sentence, steps) => {
  const json = WANTS_JSON.exec(sentence)
  if (json && !isNegated(sentence, json.index) && !/\btools?\b|\bcalls?\b|argument/i.test(sentence)) {
    const unfenced = (text: string): string => text.trim().replace(/^```(?:json)?|```$/g, '')
    return breaches(steps, (text) =>
      tryParseJson(unfenced(text)) === undefined ? [text, 'not JSON'] : undefined,
    )
  }
  const banned = BANNED_FORMS.find(([instruction]) => instruction.test(sentence))
  if (banned) {
    return breaches(steps, (text) => {
      const match = banned[1].exec(text)
      return match ? [match[0], banned[2]] : undefined
    })
  }
  const bullets = WANTS_BULLETS.exec(sentence)
  if (!bullets || isNegated(sentence, bullets.index)) return []
  return breaches(steps, (text) => (BULLET.test(text) ? undefined : [text, 'not a list']))
}

const wording: InstructionCheck = (sentence, steps) => {
  const banned = BANNED_WORDS.exec(sentence)?.[1]
  if (banned) {
    return breaches(steps, (text) => {
      const written = [banned, banned.toLowerCase(), banned.charAt(0).toUpperCase() + banned.slice(1)].find(
        (form) => mentions(text, form),
      )
      return written ? [written, 'forbidden words'] : undefined
    })
  }
  const edge = EDGE.exec(sentence)
  const words = edge?.[2] ?? edge?.[3]
  if (
    !edge ||
    !words ||
    isNegated(sentence, edge.index) ||
    /[<[{]/.test(words) ||
    !ABOUT_REPLIES.test(sentence + (/message/i.test(sentence) ? ' reply' : ''))
  )
    return []
  const atStart = /start|begin|开头/i.test(edge[1] ?? edge[4] ?? '')
  return breaches(steps, (text) => {
    const part = atStart ? text.slice(0, words.length + 10) : text.slice(-words.length - 60)
    return part.toLowerCase().includes(words.toLowerCase().replace(/[.!]$/, ''))
      ? undefined
      : [text, `does not ${atStart ? 'start' : 'end'} with "${words}"`]
  })
}

export const FORM_CHECKS: InstructionCheck[] = [language, length, format, wording]
