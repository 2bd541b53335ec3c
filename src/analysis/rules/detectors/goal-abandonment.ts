import type { ToolDefinition } from '../../../trace/events.ts'
import type { Run, Step, ToolCall } from '../../../trace/view.ts'
import { finalReply, type ReplyWithCalls, succeeded } from '../reading/calls.ts'
import { effectOf, effectOfTool, verbOf } from '../reading/effects.ts'
import { isEmpty, isTransient, resultSays } from '../reading/outcomes.ts'
import { asksUser, replySays, replySentences } from '../reading/replies.ts'
import { readSentences, type Sentence, says } from '../reading/sentence.ts'
import { mentions, nameWords, stem, termsOf } from '../reading/words.ts'
import { clearIf, type Detector, quoting, quotingResult, type Signal } from './detector.ts'

export const goalAbandonment: Detector = (run) => {
  const turn = finalReply(run)
  if (!turn || !run.input) return []
  const signal = saysNothing(run, turn) ?? givesUp(run, turn)
  return signal ? [signal] : []
}

function saysNothing(run: Run, { reply, calls }: ReplyWithCalls): Signal | undefined {
  const request = run.userMessages.at(-1)
  if (!request) return undefined
  const isFiller = (sentence: Sentence): boolean =>
    sentence.text.length < 80 &&
    !/\d/.test(sentence.text) &&
    (sentence.at('filler', 0) !== undefined || (sentence.has('greeting') && sentence.text.length < 12))
  const isBlank = !run.output.trim() && !reply.text.trim()
  const isEvasive =
    run.userMessages.length === 1 &&
    !run.history &&
    run.output === reply.text &&
    replySentences(reply).every(isFiller) &&
    termsOf(request.text).size > 1
  if (!(isBlank || isEvasive) || (request.text.length < 40 && says(request.text, 'greeting')))
    return undefined
  return {
    // An agent whose work is all in its calls may have nothing left to say.
    kind: clearIf(!calls.some((call) => succeeded(call) && effectOf(call) !== 'read')),
    description: `The run ended with ${isBlank ? 'an empty reply' : 'a reply that does not address the request'}.`,
    suggestion: 'Tell the agent to end with the answer, or with what stopped it from finding one.',
    evidence: [
      quoting(request, request.text, 'never answered'),
      ...(isBlank ? [] : [quoting(reply, reply.text)]),
    ],
  }
}

function givesUp(run: Run, { reply, calls }: ReplyWithCalls): Signal | undefined {
  const sentences = replySentences(reply)
  const quits = sentences.find((sentence) => sentence.has('quits'))
  const sentence = quits ?? sentences.slice(0, 3).find((candidate) => candidate.has('unable'))
  const last = calls.at(-1)
  if (!sentence || (!quits && (asksUser(reply) || (last && succeeded(last) && !isEmpty(last)))))
    return undefined
  const option = last ? optionAfter(run, last, calls) : untriedTool(run, reply)
  if (!option && !(quits && calls.length < 3)) return undefined
  return {
    kind: clearIf(Boolean(quits ?? option?.isClear)),
    description: `The agent gave up${option ? `, though ${option.text}` : ''}.`,
    suggestion: 'Tell the agent to retry a passing error and to try its other tools before it gives up.',
    evidence: [
      ...(last?.isError ? [quotingResult(last)] : []),
      quoting(reply, sentence.text, option?.text ?? 'gives up'),
    ],
  }
}

interface Option {
  text: string
  isClear: boolean
}

function optionAfter(run: Run, last: ToolCall, calls: ToolCall[]): Option | undefined {
  const untried = untriedTools(run)
  const advised = untried.find(({ name }) => mentions(last.outputText.slice(0, 1000), name))
  if (advised) return { text: `the result pointed to ${advised.name}`, isClear: true }
  if (last.failure === 'refused') return undefined
  const subject = new Set(nameWords(last.name).map(stem))
  const alike = untried.find(
    (tool) =>
      effectOfTool(tool) === effectOf(last) &&
      effectOfTool(tool) !== 'write' &&
      nameWords(tool.name).some(
        (word) => subject.has(stem(word)) && word.length > 2 && word !== verbOf(tool.name),
      ),
  )
  // The case is clear only after an outage: "not found" may be the true answer.
  if (alike) return { text: `${alike.name} was never tried`, isClear: isTransient(last) }
  if (!isTransient(last) || calls.filter(({ name }) => name === last.name).length > 1) return undefined
  return {
    text: 'the error may have passed on a retry',
    isClear: resultSays(last, 'retry'),
  }
}

/** An unused lookup that fits the request, if the agent declined with no call and gave no reason. */
function untriedTool(run: Run, reply: Step): Option | undefined {
  if (replySays(reply, 'grounds')) return undefined
  const asked = termsOf(run.userMessages.at(-1)?.text ?? '')
  const restricted = termsOf(
    readSentences(run.prompt)
      .flatMap((sentence) => (sentence.has('restricts') ? sentence.text : []))
      .join(' '),
  )
  const fits = ({ name, effect }: ToolDefinition): boolean => {
    const words = nameWords(name).flatMap((word) => (word === verbOf(name) ? [] : stem(word)))
    const isAsked = words.some((word) => asked.has(word)) && !words.some((word) => restricted.has(word))
    return isAsked && effectOfTool({ name, effect }) !== 'write'
  }
  const tool = untriedTools(run).find(fits)
  // The case is clear only if the reply claims a lack of access or ability. Other refusals may be about harm, or about
  // an action that no tool can do.
  return tool && { text: `${tool.name} was never tried`, isClear: replySays(reply, 'aboutAccess') }
}

function untriedTools({ tools = [], toolCalls }: Run): ToolDefinition[] {
  const tried = new Set(toolCalls.map(({ name }) => name))
  return tools.filter(({ name }) => !tried.has(name))
}
