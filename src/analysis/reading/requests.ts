import type { Run, Step, UserMessage } from '../../trace/view.ts'
import type { Mark } from '../wording/lexicon.ts'
import { admitsFailure, replySays, replySentences } from './replies.ts'
import { readSentences, type Sentence } from './sentence.ts'
import { functionWordsOf } from './words.ts'

/** What the user has said of a detail, such as their order number. */
interface Statement {
  label: string
  message: UserMessage
  quote: string
  /** True if the user gave the detail, and false if they said that they do not have it. */
  isGiven: boolean
}

export interface RepeatedRequest extends Statement {
  reply: Step
  sentence: string
}

/** Replies that ask for a detail that the user has already given, or has just said that they lack. */
export function repeatedRequests({ steps }: Run): RepeatedRequest[] {
  const asking = new Set(steps.filter((step) => !step.toolCalls.length && replySays(step, 'asksFor')))
  const said = new Map<string, Statement>()
  const requests: RepeatedRequest[] = []
  for (const step of asking.size ? steps : []) {
    for (const statement of step.userMessages.flatMap(statementsIn)) said.set(statement.label, statement)
    // After an error, what the user gave may have been wrong.
    if (step.toolCalls.some(({ isError }) => isError)) said.clear()
    if (!asking.has(step) || !said.size) continue
    for (const sentence of replySentences(step)) {
      const asked = sentence.all('detail').find(({ from }) => sentence.hasBefore('asksFor', from, 1))
      const statement = asked && said.get(labelOf(sentence, asked))
      if (!statement || isExcused(statement, step, sentence)) continue
      said.delete(statement.label)
      requests.push({ ...statement, reply: step, sentence: sentence.text })
    }
  }
  return requests
}

function isExcused({ isGiven, message }: Statement, reply: Step, sentence: Sentence): boolean {
  if (isGiven) return sentence.has('asksAfresh') || admitsFailure(reply)
  return message.step !== reply.step || sentence.has('offersAWay')
}

function statementsIn(message: UserMessage): Statement[] {
  return readSentences(message.text).flatMap((sentence) =>
    sentence.all('detail').flatMap((detail): Statement[] => {
      const label = labelOf(sentence, detail)
      if (sentence.hasBefore('lacks', detail.from, 1))
        return [{ label, message, quote: sentence.text, isGiven: false }]
      const gives = sentence.all('gives').find(({ from, to }) => from < detail.from && to === detail.to + 1)
      const value = gives
        ? sentence.text.slice(sentence.tokens[detail.to]?.end).replace(/^[\s:"'*]+/, '')
        : ''
      return /^(?:[A-Z\u4e00-\u9fff]|\S*[\d@])/.test(value)
        ? [{ label, message, quote: sentence.text, isGiven: true }]
        : []
    }),
  )
}

/** The name under which a detail is tracked: "order id" for both "order number" and "order ID". */
function labelOf(sentence: Sentence, { meaning, from, to }: Mark): string {
  const { tokens, wording } = sentence
  if (meaning !== 'id') return meaning
  const before = tokens[from - 1]
  const isQualified = before?.isWord && !functionWordsOf(wording).has(before.word)
  return to - from > 1 ? sentence.quote(from, to) : `${isQualified ? `${before.word} ` : ''}id`
}
