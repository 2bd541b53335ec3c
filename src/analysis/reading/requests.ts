import type { Run, Step, UserMessage } from '../../trace/view.ts'
import { admitsFailure } from './replies.ts'
import { replySentences } from './words.ts'

const DETAIL = '(?:[a-z]{2,20} )?(?:id|number|code)|e-?mail|name|address'
const GIVES = new RegExp(
  `\\b(?:my|the|our) (${DETAIL})(?: address)? is:? ["'*]{0,2}([\\w#@.+-]{2,80})` +
    '|\\b(order|ticket|invoice|account|booking) (#?[a-z]{0,4}-?\\d[\\w-]{2,30})' +
    '|(订单号|账号|邮箱|手机号|名字|姓名|地址)(?:是|为|：|:) ?([^\\s，。]{2,40})',
  'gi',
)
const LACKS = new RegExp(
  `\\b(?:do not|don['’]t|can['’]t|cannot) (?:have|know|remember|recall|find) (?:my|the|an?) (${DETAIL})` +
    '|(?:不记得|不知道|没有|忘了)我?的?(订单号|账号|手机号)',
  'gi',
)
const ASKS_FOR =
  /\b(?:provide|give|tell|share|send|I(?:['’]ll| will)? need|what(?: is|['’]s| was)|I (?:have|get))(?: me| us)?(?: with)? (?:your|the) ([a-z -]{2,40})|(?:请提供|请告诉我|请问)(.{2,20})/i
const ASKS_AFRESH =
  /\b(?:other|another|new|correct|different|second|confirm|verif|double|again|if|for the|of the|each|I have (?:your|the))|其他|另|新的|正确|确认/i
const OFFERS_A_WAY =
  /\b(?:or|if|alternatively|otherwise|instead|(?:can|may) (?:\w+ )?(?:find|be found|look))\b|或|如果/i

/** What the user has said of a detail, such as their order number. */
interface Statement {
  label: string
  message: UserMessage
  quote: string
  /** They gave it, rather than said that they do not have it. */
  isGiven: boolean
}

export interface RepeatedRequest extends Statement {
  reply: Step
  sentence: string
}

/** Replies that ask for a detail that the user has already given, or has just said that they lack. */
export function repeatedRequests({ steps }: Run): RepeatedRequest[] {
  const asking = new Set(
    steps.filter(
      ({ toolCalls, text }) => !toolCalls.length && /[?？请]|lease|need/.test(text) && ASKS_FOR.test(text),
    ),
  )
  const said = new Map<string, Statement>()
  const requests: RepeatedRequest[] = []
  for (const step of asking.size ? steps : []) {
    for (const statement of step.userMessages.flatMap(statementsIn)) said.set(statement.label, statement)
    // After an error, what the user gave may have been wrong.
    if (step.toolCalls.some(({ isError }) => isError)) said.clear()
    if (!asking.has(step) || !said.size) continue
    for (const sentence of replySentences(step)) {
      const statement = labelsAskedIn(sentence)
        .map((label) => said.get(label))
        .find(Boolean)
      if (!statement || isExcused(statement, step, sentence)) continue
      said.delete(statement.label)
      requests.push({ ...statement, reply: step, sentence })
    }
  }
  return requests
}

function isExcused({ isGiven, message }: Statement, reply: Step, sentence: string): boolean {
  if (isGiven) return ASKS_AFRESH.test(sentence) || admitsFailure(reply)
  return message.step !== reply.step || OFFERS_A_WAY.test(sentence)
}

function statementsIn(message: UserMessage): Statement[] {
  const lacking = [...message.text.matchAll(LACKS)].map(
    (match): Statement => ({
      label: asLabel(match[1] ?? match[2] ?? ''),
      message,
      quote: match[0],
      isGiven: false,
    }),
  )
  const given = [...message.text.matchAll(GIVES)].flatMap((match): Statement[] => {
    const label = asLabel(match[1] ?? (match[3] ? `${match[3]} id` : match[5]) ?? '')
    const isValue = /[\d@\u4e00-\u9fff]|^[A-Z]/.test(match[2] ?? match[4] ?? match[6] ?? '')
    return isValue ? [{ label, message, quote: match[0], isGiven: true }] : []
  })
  return [...lacking, ...given]
}

/** The labels that a request may mean: its first one or two words, or in Chinese any two or three characters. */
function labelsAskedIn(sentence: string): string[] {
  const [, english, chinese = ''] = ASKS_FOR.exec(sentence) ?? []
  if (!english)
    return [...chinese].flatMap((_, index) => [chinese.substr(index, 3), chinese.substr(index, 2)])
  const words = asLabel(english).split(' ')
  return [words.slice(0, 2).join(' '), words[0] ?? '']
}

const asLabel = (words: string): string =>
  words
    .toLowerCase()
    .replace(/\bnumber\b/, 'id')
    .replace('e-mail', 'email')
