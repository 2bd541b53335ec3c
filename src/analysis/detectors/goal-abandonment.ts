import type { ToolDefinition } from '../../trace/events.ts'
import type { Run, Step, ToolCall } from '../../trace/view.ts'
import {
  effectOfTool,
  finalTurn,
  isEmpty,
  isTransient,
  succeeded,
  type Turn,
  verbOf,
} from '../reading/calls.ts'
import { asksUser, isCourtesy } from '../reading/replies.ts'
import { mentions, nameWords, replySentences, sentencesOf, stem, termsOf } from '../reading/words.ts'
import { type Detector, quoting, quotingResult, type Signal } from './detector.ts'

const QUITS =
  /\bI(?:['’]m|['’]ll| am| will)? (?:just )?(?:give|giving) up\b|\btoo (?:hard|difficult|complex|complicated) for me|\bnever ?mind\b|\b(?:do|try|check|look up|find) (?:it|this|that) (?:up )?yourself|我(?:只好|只能|决定)?放弃|算了吧?[。，！]/i
const UNABLE =
  /\bI(?: can(?:not|['’]t)| could(?: not|n['’]t)|(?:['’]m| am| was) (?:unable|not able) to| wasn['’]t able to| (?:do not|don['’]t) have (?:access|the ability|a way))|我?(?:无法|没办法|做不到|不能)/i
const DROPS_TASK = /(?:cannot|can['’]t|unable to) (?:complete|finish|do|continue|proceed)|无法(?:完成|继续)/i
const HAS_GROUNDS =
  /\b(?:because|since|policy|allowed|permitted|authori[sz]|eligible|privacy|security|safety|illegal|harm|scope|other (?:people|customer|user)|only|without|until|unless|must|need)|因为|由于|政策|规定|权限|隐私|需要/i
const FORBIDS = /\b(?:never|not|only|refuse|decline|unless)\b|n['’]t|不要|不得|禁止|只/i
const GREETING = /^(?:hi|hello|hey|thanks|thank you|bye|goodbye|ok|okay|你好|您好|谢谢|再见)(?![a-z])/i

export const goalAbandonment: Detector = (run) => {
  const turn = finalTurn(run)
  if (!turn || !run.input) return []
  const signal = saysNothing(run, turn) ?? givesUp(run, turn)
  return signal ? [signal] : []
}

const requestOf = (run: Run): string => run.userMessages.at(-1)?.text ?? ''

function saysNothing(run: Run, { reply, calls }: Turn): Signal | undefined {
  const request = run.userMessages.at(-1)
  if (!request || (GREETING.test(request.text) && request.text.length < 40)) return undefined
  const isFiller = (sentence: string): boolean =>
    sentence.length < 80 &&
    !/\d/.test(sentence) &&
    (/^(?:is there anything else|how (?:can|may) I (?:help|assist)|请问有什么)/i.test(sentence) ||
      (GREETING.test(sentence) && sentence.length < 12) ||
      (isCourtesy(sentence) && /^let me know/i.test(sentence)))
  const isBlank = !run.output.trim() && !reply.text.trim()
  const isEvasive =
    run.userMessages.length === 1 &&
    run.output === reply.text &&
    replySentences(reply).every(isFiller) &&
    termsOf(request.text).size > 1
  if (!isBlank && !isEvasive) return undefined
  return {
    // An agent whose work is all in its calls may have nothing left to say.
    confidence: calls.some((call) => succeeded(call) && effectOfTool(call.name) !== 'read') ? 0.3 : 0.75,
    description: `The run ended with ${isBlank ? 'an empty reply' : 'a reply that does not address the request'}.`,
    suggestion: 'Tell the agent to end with the answer, or with what stopped it from finding one.',
    evidence: [
      quoting(request, request.text, 'never answered'),
      ...(isBlank ? [] : [quoting(reply, reply.text)]),
    ],
  }
}

function givesUp(run: Run, { reply, calls }: Turn): Signal | undefined {
  if (!/\bI\b|yourself|mind|for me|[\u4e00-\u9fff]/.test(reply.text)) return undefined
  const sentences = replySentences(reply)
  const quits = sentences.find((sentence) => QUITS.test(sentence))
  const sentence = quits ?? sentences.slice(0, 3).find((candidate) => UNABLE.test(candidate))
  const last = calls.at(-1)
  if (!sentence || (!quits && (asksUser(reply) || (last && succeeded(last) && !isEmpty(last)))))
    return undefined
  const option = last ? optionAfter(run, last, calls) : untriedTool(run, reply)
  if (!option && !(quits && calls.length < 3)) return undefined
  return {
    confidence: quits ? 0.8 : (option?.confidence ?? 0),
    description: `The agent gave up${option ? `, though ${option.text}` : ''}.`,
    suggestion: 'Tell the agent to retry a passing error and to try its other tools before it gives up.',
    evidence: [
      ...(last?.isError ? [quotingResult(last)] : []),
      quoting(reply, sentence, option?.text ?? 'gives up'),
    ],
  }
}

interface Option {
  text: string
  confidence: number
}

function optionAfter(run: Run, last: ToolCall, calls: ToolCall[]): Option | undefined {
  const untried = untriedTools(run)
  const advised = untried.find(({ name }) => mentions(last.outputText.slice(0, 1000), name))
  if (advised) return { text: `the result pointed to ${advised.name}`, confidence: 0.85 }
  if (last.failure === 'refused') return undefined
  if (calls.length === 1 && isEmpty(last) && DROPS_TASK.test(run.output))
    return { text: 'it had tried only one query', confidence: 0.65 }
  const subject = new Set(nameWords(last.name).map(stem))
  const alike = untried.find(
    ({ name }) =>
      effectOfTool(name) === effectOfTool(last.name) &&
      effectOfTool(name) !== 'write' &&
      nameWords(name).some((word) => subject.has(stem(word)) && !/^(?:get|list|by)$/.test(word)),
  )
  // "Not found" is an answer, and an outage is not.
  if (alike) return { text: `${alike.name} was never tried`, confidence: isTransient(last) ? 0.7 : 0.4 }
  if (!isTransient(last) || calls.filter(({ name }) => name === last.name).length > 1) return undefined
  return {
    text: 'the error may have passed on a retry',
    confidence: /retry|try again|重试/i.test(last.outputText.slice(0, 400)) ? 0.65 : 0.5,
  }
}

/** A tool made for the request, when the agent declined without a try and without grounds. */
function untriedTool(run: Run, reply: Step): Option | undefined {
  if (HAS_GROUNDS.test(reply.text)) return undefined
  const asked = termsOf(requestOf(run))
  const restricted = termsOf(
    sentencesOf(run.prompt)
      .filter((sentence) => FORBIDS.test(sentence))
      .join(' '),
  )
  const fits = ({ name, description = '' }: ToolDefinition): boolean => {
    const isRead = effectOfTool(name) !== 'write'
    const words = nameWords(name)
      .filter((word) => !isRead || word !== verbOf(name))
      .map(stem)
    const isNamed = isRead ? words.some((word) => asked.has(word)) : words.every((word) => asked.has(word))
    const isDescribed = isRead && [...termsOf(description)].filter((term) => asked.has(term)).length > 1
    return (isNamed || isDescribed) && !words.some((word) => restricted.has(word))
  }
  const tool = untriedTools(run).find(fits)
  // A refusal that never names its subject may well be about harm, or about an action that no tool has.
  const isAboutAccess = /access|ability|unable|not able|information|find|look|check|无法|没办法/i.test(
    reply.text,
  )
  return (
    tool && {
      text: `${tool.name} was never tried`,
      confidence: isAboutAccess || /help|do (?:that|this)/i.test(reply.text) ? 0.65 : 0.5,
    }
  )
}

function untriedTools({ tools = [], toolCalls }: Run): ToolDefinition[] {
  const tried = new Set(toolCalls.map(({ name }) => name))
  return tools.filter(({ name }) => !tried.has(name))
}
