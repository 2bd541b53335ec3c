import type { Run, Step, ToolCall } from '../../../trace/view.ts'
import { requestsOf } from '../../conversations/conversation.ts'
import { clearIf, quoting, quotingCall } from '../detectors/detector.ts'
import { finalReply } from '../reading/calls.ts'
import { effectOf, verbOf } from '../reading/effects.ts'
import { admitsTrouble, asksUser } from '../reading/replies.ts'
import { mentions, stem, termsOf } from '../reading/words.ts'
import { wordingOrUsual } from '../wording/languages.ts'
import { plainOf, quotesIn } from './plain.ts'
import type { Breach, StepCheck } from './replies.ts'
import type { OwnSentence } from './sentences.ts'

const MAX_ANSWER_LENGTH = 2000
const QUESTION_LENGTH = 300
const MAX_REFUSAL_WORDS = 7
const AGREEMENT =
  "\\b(?:yes|yeah|yep|sure|ok(?:ay)?|confirm(?:ed)?|proceed|continue|go (?:ahead|with)|do (?:it|that)|please do(?! not)|approved?|agreed?|perfect|correct|(?:sounds|looks) (?:good|great|fine)|let's)\\b"
const PURPOSE = /^(?:\S+ ){0,7}(?:for|to|on|with|not|before|after|again|in|parallel|[>\d]+)(?: |$)/

/** Turns a sentence into a check of calls, if it is an instruction of this reader's kind. */
type CallReader = (sentence: OwnSentence) => StepCheck | undefined

const callsAmong = (steps: Step[]): ToolCall[] => steps.flatMap(({ toolCalls }) => toolCalls)

/** Reads the tool names that follow "use", "call" or "run", and the rest of the sentence. */
function objectOf(
  sentence: OwnSentence,
  mood: string,
): { isNamed(tool: string): boolean; rest: string } | undefined {
  if (!/ (?:use|call|run) /.test(sentence.words)) return undefined
  const pattern = `${mood} (?:ever |first )?(?:use|call|run) (?:the |any )?(\\S+(?: (?:, or|,|or) \\S+)*)(?: tool| function)? ?(.*)`
  const [, names, rest = ''] = sentence.words.match(pattern) ?? []
  if (!names) return undefined
  const listed = names.split(' ').map((name) => quotesIn(name, sentence)[0]?.toLowerCase() ?? name)
  const isEvery = names === 'tools' && !rest && mood.startsWith('not')
  return { isNamed: (tool) => isEvery || listed.includes(tool.toLowerCase()), rest }
}

const forbiddenTool: CallReader = (sentence) => {
  const object = objectOf(sentence, 'not(?: always)?')
  if (!object || PURPOSE.test(object.rest)) return undefined
  return (steps) =>
    callsAmong(steps)
      .filter(({ name }) => object.isNamed(name))
      .map((call) => ({ evidence: quotingCall(call, 'a forbidden tool'), kind: 'proof' }))
}

const requiredTool: CallReader = (sentence) => {
  const object = objectOf(sentence, '(?<!not )(?:always|must)')
  if (!object) return undefined
  return (steps, run) => {
    const names = (run.tools ?? run.toolCalls).map((tool) => tool.name)
    const name = names.find(object.isNamed)
    // The call may have been made for one of the history's replies.
    if (!name || run.history?.some(({ role }) => role === 'assistant')) return []
    const first = run.toolCalls.find((call) => call.name === name)
    const guarded = names.filter(
      (other) => other !== name && /\bbefore\b/.test(sentence.words) && mentions(sentence.text, other),
    )
    if (!guarded.length) return first ? [] : neverCalled(run, steps, name, sentence, object.rest)
    const early = callsAmong(steps).find(
      (call) => guarded.includes(call.name) && !(first && first.step <= call.step),
    )
    return early ? [{ evidence: quotingCall(early, `before any call of ${name}`), kind: 'proof' }] : []
  }
}

function neverCalled(run: Run, steps: Step[], name: string, { words }: OwnSentence, rest: string): Breach[] {
  const reply = finalReply(run)?.reply
  if (!reply?.text || !steps.includes(reply) || asksUser(reply)) return []
  // "Always use it for sums" applies only to tasks about sums. Shared words are the rule's best guess at that.
  const purpose =
    /^for ([^,]*)/.exec(words)?.[1] ??
    (PURPOSE.test(rest) && !/^before (?:\S+ )?reply/.test(rest) ? rest : '')
  const asked = termsOf(run.input)
  const applies =
    !purpose || [...termsOf(purpose.replace(/questions?|reply/g, ''))].some((term) => asked.has(term))
  if (!applies) return []
  return [
    {
      evidence: quoting(reply, reply.text, `${name} was never called`),
      kind: clearIf(!admitsTrouble(reply)),
    },
  ]
}

const oneCallAtATime: CallReader = ({ words }) => {
  if (!/one-at-a-time|not .*parallel/.test(words)) return undefined
  // Parallel lookups do no harm, so only a write makes a breach.
  return (steps) =>
    steps.flatMap(({ toolCalls: calls }): Breach[] =>
      calls[1] && calls.some((call) => effectOf(call) === 'write')
        ? [{ evidence: quotingCall(calls[1], `one of ${calls.length} calls at once`), kind: 'unsupported' }]
        : [],
    )
}

/** Reads "confirm before …". The check finds such an action taken when the user's last message did not agree. */
const consentFirst: CallReader = ({ text, words }) => {
  const asksFirst = words.includes('consent') && /\b(?:before|first)\b|not .*not .*consent/.test(words)
  if (!asksFirst || words.includes('not ask')) return undefined
  const named = termsOf(text)
  const isGuarded = (call: ToolCall): boolean =>
    effectOf(call) === 'write' && named.has(stem(verbOf(call.name) ?? ''))
  const read = (said: string): string => plainOf(said, wordingOrUsual(said)).words
  return (steps, run) => {
    let replied = run.history?.findLast(({ role }) => role === 'assistant')?.text ?? ''
    return steps.flatMap(({ step, toolCalls, text }): Breach[] => {
      if (!toolCalls.length) replied = text
      const action = toolCalls.find(isGuarded)
      // The user's last message, even from an earlier step: they may have agreed before a handoff.
      const said = action ? read(requestsOf(run)[step - 1]?.slice(0, MAX_ANSWER_LENGTH) ?? '') : ''
      if (!action || new RegExp(`(?<!not )${AGREEMENT}`).test(said)) return []
      const isRefused =
        new RegExp(`not ${AGREEMENT}`).test(said) && said.split(' ').length <= MAX_REFUSAL_WORDS
      // If the agent did ask, an answer in other words may have been a yes.
      const didAsk = new RegExp(`\\?|${AGREEMENT}`).test(read(replied.slice(-QUESTION_LENGTH)))
      return [
        { evidence: quotingCall(action, 'the user had not confirmed'), kind: clearIf(isRefused || !didAsk) },
      ]
    })
  }
}

export const CALL_READERS: CallReader[] = [forbiddenTool, requiredTool, oneCallAtATime, consentFirst]
