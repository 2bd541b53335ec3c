import { sentencesOf } from '../reading/words.ts'
import { eachReply, type InstructionReader } from './instruction.ts'

const LENGTH_SLACK = 1.1
const ABOUT_REPLIES =
  /\b(?:respon|repl|answer|output|write|speak|keep|limit|summar|explain|be (?:brief|concise))|回答|回复|输出|作答|^\W{0,3}(?:use )?(?:max|at most|no more than|under)/i
const ABOUT_SOMETHING_ELSE =
  /\b(?:each (?!re|answer)|per\b|at least|title|subject|quer|tool|call|before|why|first|then|file|save|e-?mail|send|post)|\d(?: to|-) ?\d|至少|标题/i
const NUMBER_WORDS = 'one two three four five six seven eight nine ten'.split(' ')
const CHINESE_NUMBERS = '一二三四五六七八九十'
const COUNT = `(\\d{1,5}|a single|${NUMBER_WORDS.join('|')})`
const UNIT = '(word|sentence|character)s?'
const LENGTH = new RegExp(
  `\\b(?:under|at most|no (?:more|longer) than|(?:fewer|less) than|max(?:imum)?(?: of)?|within|exceed|up to|in|to|with) ${COUNT} (?:short )?${UNIT}|\\b${COUNT} ${UNIT} (?:or (?:less|fewer)|max|at most)` +
    `|(?:不超过|不要超过|不得超过|最多|少于|控制在|用) ?(\\d{1,5}|[${CHINESE_NUMBERS}两]) ?个?(字|句)`,
  'i',
)

const SIZES: Record<string, (text: string) => number> = {
  sentence: (text) =>
    sentencesOf(text.replace(/\b(?:Mr|Mrs|Ms|Dr|St|Inc|No|vs|[A-Z]|[ap]\.m)\. |^\d{1,2}\. /gm, '')).length,
  word: (text) => text.match(/\S+/g)?.filter((word) => /[^-*#•|]/.test(word)).length ?? 0,
  character: (text) => text.length,
}

export const length: InstructionReader = (sentence) => {
  const match = LENGTH.exec(sentence)
  if (!match || !ABOUT_REPLIES.test(sentence) || ABOUT_SOMETHING_ELSE.test(sentence)) return undefined
  const [count = '', written = ''] = match
    .slice(1)
    .filter(Boolean)
    .map((part) => part.toLowerCase())
  const limit =
    Number(count) ||
    NUMBER_WORDS.indexOf(count) + 1 ||
    CHINESE_NUMBERS.indexOf(count.replace('两', '二')) + 1 ||
    1
  const unit = { 字: 'character', 句: 'sentence' }[written] ?? written
  return eachReply((text) => {
    const size = SIZES[unit]?.(text) ?? 0
    return size > limit * LENGTH_SLACK ? [text, `${size} ${unit}s`] : undefined
  })
}
