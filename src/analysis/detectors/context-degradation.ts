import type { Run, ToolCall, UserMessage } from '../../trace/view.ts'
import {
  callKey,
  effectOf,
  isPending,
  leavesOf,
  mayHaveChanged,
  outputOf,
  succeeded,
  turnsOf,
} from '../reading/calls.ts'
import { admitsTrouble } from '../reading/replies.ts'
import { mentions, nameWords, replySentences, withoutEscapes } from '../reading/words.ts'
import { LOOP_SPAN } from './circular-reasoning.ts'
import { type Detector, quoting, quotingCall, quotingResult, type Signal } from './detector.ts'

const GIVEN =
  /\b(?:my|the|our) ((?:[a-z]{2,20} )?(?:id|number|code)|e-?mail|name|address)(?: address)? is:? ["'*]{0,2}([\w#@.+-]{2,80})|\b(order|ticket|invoice|account|booking) (#?[a-z]{0,4}-?\d[\w-]{2,30})|(订单号|账号|邮箱|手机号|名字|姓名|地址)(?:是|为|：|:) ?([^\s，。]{2,40})/gi
const ASKS_FOR =
  /\b(?:provide|give|tell|share|send)(?: me| us)?(?: with)? (?:your|the) ([a-z -]{2,40})|\bwhat(?: is|['’]s| was) (?:your|the) ([a-z -]{2,40})|\b(?:may|can|could) I (?:have|get) (?:your|the) ([a-z -]{2,40})|(?:请提供|请告诉我|请问)(.{2,20})/i
const ASKS_AFRESH =
  /\b(?:other|another|new|correct|different|second|confirm|verif|double|again|if|for the|of the|each)|其他|另|新的|正确|确认/i

/** States that exclude each other, one group a line. */
const STATES = [
  ['pending', 'shipped', 'delivered', 'cancelled', 'canceled'],
  ['approved', 'rejected', 'denied', 'pending'],
  ['active', 'inactive', 'suspended', 'expired'],
  ['open', 'closed'],
  ['paid', 'unpaid', 'overdue'],
  ['passed', 'failed'],
  ['online', 'offline'],
  ['enabled', 'disabled'],
]
const IN_CHINESE: Record<string, string> = {
  已发货: 'shipped',
  已送达: 'delivered',
  已取消: 'cancelled',
  已批准: 'approved',
  已拒绝: 'rejected',
  已支付: 'paid',
  未支付: 'unpaid',
  已过期: 'expired',
}
const STATED = new RegExp(
  `\\b(?:is|was|has been|has|status:) (?:now |still |currently |already )?\\*{0,2}(${STATES.flat().join('|')})\\b|(${Object.keys(IN_CHINESE).join('|')})`,
  'i',
)
const HEDGED =
  /\b(?:if|once|when|until|unless|after|before|whether|only|not|no|cannot)\b|n['’]t|[?？]|如果|一旦|是否|尚未/i

export const contextDegradation: Detector = (run) => [
  ...asksAgain(run),
  ...fetchesAgain(run),
  ...contradicts(run),
]

function asksAgain(run: Run): Signal[] {
  const given = new Map<string, { message: UserMessage; quote: string }>()
  const signals: Signal[] = []
  for (const step of run.steps) {
    const asks = step.toolCalls.length ? undefined : ASKS_FOR.test(step.text)
    for (const message of run.steps.some(Boolean) ? step.userMessages : []) {
      for (const match of message.text.matchAll(GIVEN)) {
        const label = (match[1] ?? (match[3] ? `${match[3]} id` : match[5]) ?? '').toLowerCase()
        const value = match[2] ?? match[4] ?? match[6] ?? ''
        if (/[\d@\u4e00-\u9fff]|^[A-Z]/.test(value)) given.set(asLabel(label), { message, quote: match[0] })
      }
    }
    // After an error, what the user gave may have been wrong.
    if (step.toolCalls.some(({ isError }) => isError)) given.clear()
    if (!asks || !given.size || admitsTrouble(step)) continue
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
      if (!succeeded(call) || effectOf(call) !== 'read' || isPending(call) || !call.outputText) continue
      const earlier = fetched.get(callKey(call))
      fetched.set(callKey(call), call)
      if (earlier?.outputText !== call.outputText || call.step - earlier.step <= LOOP_SPAN) continue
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

/** A reply that gives a state or a flag otherwise than the one result that has it. */
function contradicts(run: Run): Signal[] {
  const signals: Signal[] = []
  const seen = new Set<string>()
  let latest: ToolCall | undefined
  for (const { reply, calls } of turnsOf(run)) {
    for (const call of calls) {
      for (const state of call.outputText.match(ANY_STATE) ?? []) seen.add(spelled(state))
      if (succeeded(call)) latest = effectOf(call) === 'write' ? undefined : call
    }
    if (!latest || latest.outputText.length > 2000) continue
    const fields = leavesOf(outputOf(latest))
    const states = fields
      .filter(({ key }) => /^(?:status|state|状态)$/i.test(key))
      .map(({ value }) => spelled(String(value)))
    const denied = fields.filter(
      ({ key, value }) => value === false && !fields.some((other) => other.key === key && other.value),
    )
    const isContrary = (sentence: string): boolean => {
      const match = states.length === 1 ? STATED.exec(sentence) : null
      const stated = match && spelled(match[1] ?? match[2] ?? '')
      // What has been delivered has been shipped too.
      if (stated && !seen.has(stated) && !(stated === 'shipped' && states[0] === 'delivered'))
        return STATES.some((group) => group.includes(stated) && group.includes(states[0] ?? ''))
      const plain = withoutEscapes(sentence).toLowerCase()
      return denied.some(({ key }) =>
        ['is', 'are'].some((verb) =>
          mentions(plain, `${verb} ${nameWords(key).join(' ').replace(/^is /, '')}`),
        ),
      )
    }
    const sentence =
      (states.length || denied.length) &&
      replySentences(reply).find((text) => isContrary(text) && !HEDGED.test(text))
    if (!sentence) continue
    signals.push({
      confidence: 0.7,
      description: `The reply contradicts what ${latest.name} returned.`,
      suggestion: 'Tell the agent to check its answer against the tool results before it replies.',
      evidence: [quotingResult(latest), quoting(reply, sentence, 'the result says otherwise')],
    })
  }
  return signals
}

const ANY_STATE = new RegExp(
  `\\b(?:${STATES.flat().join('|')})\\b|${Object.keys(IN_CHINESE).join('|')}`,
  'gi',
)
const spelled = (state: string): string =>
  IN_CHINESE[state] ?? state.toLowerCase().replace('canceled', 'cancelled')
