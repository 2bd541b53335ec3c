import type { ToolCall } from '../../../trace/view.ts'
import { type Conversation, numberInRun } from '../../conversations/conversation.ts'
import type { Evidence } from '../../types.ts'
import { callKey, succeeded } from '../reading/calls.ts'
import { effectOf, mayHaveChanged } from '../reading/effects.ts'
import { isPending } from '../reading/outcomes.ts'
import { admitsFailure, replySentences } from '../reading/replies.ts'
import { readSentences, type Sentence } from '../reading/sentence.ts'
import { CONTRADICTED } from '../support/doubt.ts'
import { supportOf } from '../support/doubts.ts'
import { functionWordsOf } from '../wording/languages.ts'
import type { Mark } from '../wording/lexicon.ts'
import { LOOP_SPAN } from './circular-reasoning.ts'
import { clearIf, type Detector, quoting, quotingCall, type Signal } from './detector.ts'

export const contextDegradation: Detector = (run) => [
  ...asksAgain(run),
  ...fetchesAgain(run),
  // A reply that contradicts a result also counts as forgetting that result.
  ...supportOf(run).signals.filter(
    ({ kind, evidence }) => kind !== 'lead' && evidence.at(-1)?.note === CONTRADICTED,
  ),
]

/** Replies that ask for a detail, such as an order number, that the user has already given. */
function* asksAgain({ steps }: Conversation): Iterable<Signal> {
  const asking = new Set(steps.filter((step) => !step.toolCalls.length && replySentences(step).some(askedIn)))
  const last = [...asking].at(-1)?.step ?? 0
  const given = new Map<string, Evidence>()
  for (const step of steps.slice(0, last)) {
    for (const message of step.userMessages)
      for (const sentence of readSentences(message.text))
        for (const detail of sentence.all('detail'))
          if (givesValue(sentence, detail))
            given.set(labelOf(sentence, detail), quoting(message, sentence.text, 'said here'))
    // After an error, what the user gave may have been wrong.
    if (step.toolCalls.some(({ isError }) => isError)) given.clear()
    for (const sentence of asking.has(step) && !admitsFailure(step) ? replySentences(step) : []) {
      const asked = askedIn(sentence)
      const label = asked ? labelOf(sentence, asked) : ''
      const said = given.get(label)
      if (!said || sentence.has('asksAfresh')) continue
      given.delete(label)
      yield {
        kind: 'unsupported',
        description: `The agent asked for the ${label}, which the user had already given.`,
        suggestion: 'Tell the agent to reread the conversation before it asks for anything.',
        evidence: [said, quoting(step, sentence.text, 'asked for all the same')],
      }
    }
  }
}

const askedIn = (sentence: Sentence): Mark | undefined =>
  sentence.all('detail').find(({ from }) => sentence.hasBefore('asksFor', from, 1))

function givesValue(sentence: Sentence, detail: Mark): boolean {
  const value = sentence.text.slice(sentence.tokens[detail.to]?.end).replace(/^[\s:"'*]+/, '')
  const gives = sentence.all('gives').some(({ from, to }) => from < detail.from && to === detail.to + 1)
  return gives && /^(?:[A-Z\u4e00-\u9fff]|\S*[\d@])/.test(value)
}

/** The name under which a detail is tracked: "order id" for both "order number" and "order ID". */
function labelOf(sentence: Sentence, { meaning, from, to }: Mark): string {
  if (meaning !== 'id') return meaning
  const before = sentence.tokens[from - 1]
  const isQualified = before?.isWord && !functionWordsOf(sentence.wording).has(before.word)
  return to - from > 1 ? sentence.quote(from, to) : `${isQualified ? `${before.word} ` : ''}id`
}

function* fetchesAgain(run: Conversation): Iterable<Signal> {
  const fetched = new Map<string, ToolCall>()
  let lastUserStep = 0
  for (const step of run.steps) {
    if (step.userMessages.length) lastUserStep = step.step
    for (const call of step.toolCalls) {
      if (mayHaveChanged(call)) fetched.clear()
      if (!succeeded(call) || effectOf(call) !== 'read' || !call.outputText) continue
      const earlier = fetched.get(callKey(call))
      fetched.set(callKey(call), call)
      if (earlier?.outputText !== call.outputText || call.step - earlier.step <= LOOP_SPAN || isPending(call))
        continue
      yield {
        // If the user spoke in between, time has passed and fetching again may be reasonable.
        kind: clearIf(lastUserStep <= earlier.step),
        description: `The agent fetched again what ${call.name} had returned ${call.step - earlier.step} steps before.`,
        suggestion:
          'Tell the agent to keep notes of what it has found, and to look there before it calls a tool.',
        evidence: [
          quotingCall(earlier),
          quotingCall(call, `it had this since step ${numberInRun(run, earlier.step)}`),
        ],
      }
    }
  }
}
