import type { ToolCall } from '../../trace/view.ts'
import { type Conversation, numberInRun } from '../conversations/conversation.ts'
import { callKey, succeeded } from '../reading/calls.ts'
import { effectOf, mayHaveChanged } from '../reading/effects.ts'
import { isPending } from '../reading/outcomes.ts'
import { type RepeatedRequest, repeatedRequests } from '../reading/requests.ts'
import { LOOP_SPAN } from './circular-reasoning.ts'
import { clearIf, type Detector, quoting, quotingCall, type Signal } from './detector.ts'
import { hallucination } from './hallucination.ts'

export const contextDegradation: Detector = (run) => [
  ...repeatedRequests(run).map(asksAgain),
  ...fetchesAgain(run),
  ...hallucination(run).filter(isContradiction),
]

function asksAgain({ label, isGiven, message, quote, reply, sentence }: RepeatedRequest): Signal {
  return {
    // Asking for a detail that the user lacks is right if there is no other way, which a rule cannot tell.
    features: clearIf(isGiven),
    description: `The agent asked for the ${label}, which the user had ${isGiven ? 'already given' : 'just said they lack'}.`,
    suggestion: isGiven
      ? 'Tell the agent to reread the conversation before it asks for anything.'
      : 'Tell the agent to look up what the user cannot give, or to offer another way.',
    evidence: [quoting(message, quote, 'said here'), quoting(reply, sentence, 'asked for all the same')],
  }
}

function fetchesAgain(run: Conversation): Signal[] {
  const fetched = new Map<string, ToolCall>()
  const signals: Signal[] = []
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
      signals.push({
        // If the user spoke in between, time has passed and fetching again may be reasonable.
        features: clearIf(lastUserStep <= earlier.step),
        description: `The agent fetched again what ${call.name} had returned ${call.step - earlier.step} steps before.`,
        suggestion:
          'Tell the agent to keep notes of what it has found, and to look there before it calls a tool.',
        evidence: [
          quotingCall(earlier),
          quotingCall(call, `it had this since step ${numberInRun(run, earlier.step)}`),
        ],
      })
    }
  }
  return signals
}

/** Whether a hallucination contradicts a result's state, flag or check, and so also shows lost context. */
const isContradiction = ({ rule, features }: Signal): boolean =>
  rule === 'state' || (rule === 'flag' && !features.empty) || (rule === 'check' && !features.neverRan)
