import { tryParseJson } from '../../util/json.ts'
import { mentions } from '../reading/words.ts'
import { eachReply, FORBIDDING, type InstructionReader, isNegated } from './instruction.ts'

const forbids = (what: string, chinese: string): RegExp =>
  new RegExp(
    `\\b${FORBIDDING} (?:us(?:e|ing) |include |any ){0,2}(?:[\\w ]{1,20}(?:,| or) ){0,2}(?:${what})|(?:不要|禁止|不得)(?:使用|用)? ?(?:${chinese})`,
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

export const json: InstructionReader = (sentence) => {
  const match = WANTS_JSON.exec(sentence)
  if (!match || isNegated(sentence, match.index) || /\btools?\b|\bcalls?\b|argument|\bfile\b/i.test(sentence))
    return undefined
  const unfenced = (text: string): string => text.trim().replace(/^```(?:json)?|```$/g, '')
  return eachReply((text) => (tryParseJson(unfenced(text)) === undefined ? [text, 'not JSON'] : undefined))
}

export const bannedForms: InstructionReader = (sentence) => {
  const banned = BANNED_FORMS.filter(([instruction]) => instruction.test(sentence))
  if (!banned.length) return undefined
  return eachReply((text) => {
    for (const [, form, name] of banned) {
      const match = form.exec(text)
      if (match) return [match[0], name]
    }
    return undefined
  })
}

export const bullets: InstructionReader = (sentence) => {
  const match = WANTS_BULLETS.exec(sentence)
  if (!match || isNegated(sentence, match.index)) return undefined
  return eachReply((text) => (BULLET.test(text) ? undefined : [text, 'not a list']))
}

export const bannedWords: InstructionReader = (sentence) => {
  const banned = BANNED_WORDS.exec(sentence)?.[1]
  if (!banned) return undefined
  const spellings = [banned, banned.toLowerCase(), banned.charAt(0).toUpperCase() + banned.slice(1)]
  return eachReply((text) => {
    const written = spellings.find((spelling) => mentions(text, spelling))
    return written ? [written, 'forbidden words'] : undefined
  })
}

export const fixedEdge: InstructionReader = (sentence) => {
  const match = EDGE.exec(sentence)
  const words = match?.[2] ?? match?.[3]
  const isAboutReplies = /respon|repl|answer|message|sign off|回答|回复/i.test(sentence)
  // Words with a placeholder in them are a template.
  if (!match || !words || !isAboutReplies || isNegated(sentence, match.index) || /[<[{]/.test(words))
    return undefined
  const edge = /start|begin|开头/i.test(match[1] ?? match[4] ?? '') ? 'start' : 'end'
  const wanted = words.toLowerCase().replace(/[.!]$/, '')
  return eachReply((text) => {
    const part = edge === 'start' ? text.slice(0, words.length + 10) : text.slice(-words.length - 60)
    return part.toLowerCase().includes(wanted) ? undefined : [text, `does not ${edge} with "${words}"`]
  })
}
