import type { Run, Step, ToolCall } from '../../trace/view.ts'
import { leavesOf, mayHaveChanged, outputOf, succeeded, turnsOf } from '../reading/calls.ts'
import { mentions, nameWords, replySentences } from '../reading/words.ts'

const MAX_RESULT_LENGTH = 2000
const RECENT_CALLS = 20

/** States that exclude each other, one group a line. */
const STATES = [
  ['pending', 'processing', 'shipped', 'delivered', 'cancelled'],
  ['approved', 'rejected', 'denied', 'pending'],
  ['active', 'inactive', 'suspended', 'expired'],
  ['open', 'closed'],
  ['paid', 'unpaid', 'overdue'],
  ['passed', 'failed'],
  ['online', 'offline'],
  ['enabled', 'disabled'],
]
/** What is in the first state may fairly be said to be in the second. */
const IMPLIED: Record<string, string> = { delivered: 'shipped', pending: 'processing', processing: 'pending' }
const STATE_KEYS = new Set(['status', 'state', '状态'])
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
const STATED =
  /\b(?:is|was|has been|has|status:) (?:(?:now|still|currently|already) )?\*{0,2}([a-z]+)|([已未]..)/gi
const HEDGED =
  /\b(?:if|once|when|until|unless|after|before|whether|only|not|no|cannot)\b|n['’]t|[?？]|如果|一旦|是否|尚未/i

export interface Contradiction {
  call: ToolCall
  reply: Step
  sentence: string
}

/** Replies that give a state, a flag or a tally otherwise than the latest result that has one. */
export function contradictionsIn(run: Run): Contradiction[] {
  const results: ToolCall[] = []
  return turnsOf(run).flatMap(({ reply, calls }): Contradiction[] => {
    for (const call of calls) if (succeeded(call)) results.push(call)
    const recent = results.slice(-RECENT_CALLS)
    const current = recent
      .slice(recent.findLastIndex(mayHaveChanged) + 1)
      .filter(({ outputText }) => outputText.length <= MAX_RESULT_LENGTH)
    const [stating, last] = [
      current.findLast(({ outputText }) => /stat|状态/.test(outputText)),
      current.at(-1),
    ]
    const state = stating && wrongState(reply, stating, recent)
    if (state) return [{ call: stating, reply, sentence: state }]
    const flag = last && wrongFlag(reply, last, recent)
    if (flag) return [{ call: last, reply, sentence: flag }]
    const newest = calls.at(-1)
    const tally = newest && wrongTally(reply, newest)
    return tally ? [{ call: newest, reply, sentence: tally }] : []
  })
}

function wrongState(reply: Step, call: ToolCall, recent: ToolCall[]): string | undefined {
  const lower = reply.text.toLowerCase()
  const [state, ...others] = leavesOf(outputOf(call)).filter(({ key }) => STATE_KEYS.has(key.toLowerCase()))
  if (!state || others.length) return undefined
  const actual = spelled(String(state.value))
  const contraries = STATES.filter((group) => group.includes(actual))
    .flat()
    .filter((other) => other !== actual && IMPLIED[actual] !== other)
  const isNamed = contraries.some((other) => lower.includes(other.slice(0, 6))) || /[已未]/.test(lower)
  const isContrary = (written: string): boolean =>
    contraries.includes(spelled(written)) &&
    // The sentence may be about something else that is in that state.
    !recent.some(({ outputText }) =>
      [spelled(written).slice(0, 6), written].some((word) => outputText.toLowerCase().includes(word)),
    )
  return (isNamed ? replySentences(reply) : []).find(
    (sentence) =>
      [...sentence.matchAll(STATED)].some((match) => isContrary(match[1] ?? match[2] ?? '')) &&
      !HEDGED.test(sentence),
  )
}

function wrongFlag(reply: Step, call: ToolCall, recent: ToolCall[]): string | undefined {
  if (!call.outputText.includes('false')) return undefined
  const denied = leavesOf(outputOf(call)).filter(({ value }) => value === false)
  for (const key of new Set(denied.map((leaf) => leaf.key))) {
    const quality = nameWords(key).join(' ').replace(/^is /, '')
    const affirms = (text: string): boolean =>
      ['is', 'are'].some((verb) => mentions(text, `${verb} ${quality}`))
    if (!quality || !affirms(reply.text)) continue
    if (recent.some((other) => leavesOf(outputOf(other)).some((leaf) => leaf.key === key && leaf.value)))
      continue
    return replySentences(reply).find((sentence) => affirms(sentence) && !HEDGED.test(sentence))
  }
  return undefined
}

/** "All tests pass", straight after a result that counts failures. */
function wrongTally(reply: Step, { outputText }: ToolCall): string | undefined {
  const summary = outputText.slice(-MAX_RESULT_LENGTH)
  if (
    !/pass|通过/.test(reply.text) ||
    !/\b[1-9]\d{0,5} (?:failed|failing)\b|"fail(?:ed|ures)": ?[1-9]/.test(summary)
  )
    return undefined
  const saysAllPass = /\ball (?:\w{1,20} ){0,3}pass|\btests (?:now |all |are ){0,2}pass|全部通过/i
  return /fail|失败/i.test(reply.text)
    ? undefined
    : replySentences(reply).find((sentence) => saysAllPass.test(sentence) && !HEDGED.test(sentence))
}

const spelled = (state: string): string =>
  Object.hasOwn(IN_CHINESE, state)
    ? String(IN_CHINESE[state])
    : state.toLowerCase().replace('canceled', 'cancelled')
