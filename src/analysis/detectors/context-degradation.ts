import type { Run, ToolCall, UserMessage } from '../../trace/view.ts'
import { type Contradiction, contradictionsIn } from '../grounding/contradictions.ts'
import { callKey, effectOf, isPending, mayHaveChanged, succeeded } from '../reading/calls.ts'
import { admitsTrouble } from '../reading/replies.ts'
import { replySentences } from '../reading/words.ts'
import { LOOP_SPAN } from './circular-reasoning.ts'
import { type Detector, quoting, quotingCall, quotingResult, type Signal } from './detector.ts'

const GIVEN =
  /\b(?:my|the|our) ((?:[a-z]{2,20} )?(?:id|number|code)|e-?mail|name|address)(?: address)? is:? ["'*]{0,2}([\w#@.+-]{2,80})|\b(order|ticket|invoice|account|booking) (#?[a-z]{0,4}-?\d[\w-]{2,30})|(订单号|账号|邮箱|手机号|名字|姓名|地址)(?:是|为|：|:) ?([^\s，。]{2,40})/gi
const ASKS_FOR =
  /\b(?:provide|give|tell|share|send|I(?:['’]ll| will)? need)(?: me| us)?(?: with)? {2}(?:your|the) ([a-z -]{2,40})|\bwhat(?: is|['’]s| was) (?:your|the) ([a-z -]{2,40})|\b(?:may|can|could) I (?:have|get) (?:your|the) ([a-z -]{2,40})|(?:请提供|请告诉我|请问)(.{2,20})/i
const ASKS_AFRESH =
  /\b(?:other|another|new|correct|different|second|confirm|verif|double|again|if|for the|of the|each)|其他|另|新的|正确|确认/i

export const contextDegradation: Detector = (run) => [
  ...asksAgain(run),
  ...fetchesAgain(run),
  ...contradictionsIn(run).map(contradiction),
]

function asksAgain(run: Run): Signal[] {
  const given = new Map<string, { message: UserMessage; quote: string }>()
  const signals: Signal[] = []
  const asking = new Set(
    run.steps.filter(
      ({ toolCalls, text }) => !toolCalls.length && /[?？请]|lease|need/.test(text) && ASKS_FOR.test(text),
    ),
  )
  for (const step of asking.size ? run.steps : []) {
    for (const message of step.userMessages) {
      for (const match of message.text.matchAll(GIVEN)) {
        const label = (match[1] ?? (match[3] ? `${match[3]} id` : match[5]) ?? '').toLowerCase()
        const value = match[2] ?? match[4] ?? match[6] ?? ''
        if (/[\d@\u4e00-\u9fff]|^[A-Z]/.test(value)) given.set(asLabel(label), { message, quote: match[0] })
      }
    }
    // After an error, what the user gave may have been wrong.
    if (step.toolCalls.some(({ isError }) => isError)) given.clear()
    if (!asking.has(step) || !given.size || admitsTrouble(step)) continue
    for (const sentence of replySentences(step)) {
      const wanted = ASKS_AFRESH.test(sentence) ? undefined : ASKS_FOR.exec(sentence)?.slice(1).find(Boolean)
      const known =
        wanted &&
        [...given].find(([label]) =>
          /^[a-z]/.test(label) ? asLabel(wanted).startsWith(label) : wanted.includes(label),
        )
      if (!known) continue
      const [label, { message, quote }] = known
      given.delete(label)
      signals.push({
        confidence: 0.75,
        description: `The agent asked for the ${label}, which the user had already given.`,
        suggestion: 'Tell the agent to reread the conversation before it asks for anything.',
        evidence: [quoting(message, quote, 'given here'), quoting(step, sentence, 'asked for again')],
      })
    }
  }
  return signals
}

const asLabel = (words: string): string =>
  words
    .toLowerCase()
    .replace(/\bnumber\b/, 'id')
    .replace('e-mail', 'email')

function fetchesAgain({ steps }: Run): Signal[] {
  const fetched = new Map<string, ToolCall>()
  const signals: Signal[] = []
  let lastUserStep = 0
  for (const step of steps) {
    if (step.userMessages.length) lastUserStep = step.step
    for (const call of step.toolCalls) {
      if (mayHaveChanged(call)) fetched.clear()
      if (!succeeded(call) || effectOf(call) !== 'read' || !call.outputText) continue
      const earlier = fetched.get(callKey(call))
      fetched.set(callKey(call), call)
      if (earlier?.outputText !== call.outputText || call.step - earlier.step <= LOOP_SPAN || isPending(call))
        continue
      signals.push({
        // While the user talks, time passes and things may change.
        confidence: lastUserStep > earlier.step ? 0.4 : 0.7,
        description: `The agent fetched again what ${call.name} had returned ${call.step - earlier.step} steps before.`,
        suggestion:
          'Tell the agent to keep notes of what it has found, and to look there before it calls a tool.',
        evidence: [quotingCall(earlier), quotingCall(call, `it had this since step ${earlier.step}`)],
      })
    }
  }
  return signals
}

function contradiction({ call, reply, sentence }: Contradiction): Signal {
  return {
    confidence: 0.7,
    description: `The reply contradicts what ${call.name} returned.`,
    suggestion: 'Tell the agent to check its answer against the tool results before it replies.',
    evidence: [quotingResult(call), quoting(reply, sentence, 'the result says otherwise')],
  }
}
