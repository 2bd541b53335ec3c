import type { Run, Step } from '../../../trace/view.ts'
import { repliesWithCalls } from '../reading/calls.ts'
import { admitsTrouble, asksUser, replySays } from '../reading/replies.ts'
import { readSentences } from '../reading/sentence.ts'
import { thoughtOf } from '../reading/words.ts'
import { clearIf, quoting, type Signal, tailOf } from './detector.ts'

/** An aside cut off within this many tokens is taken for a classifier, which is meant to stop early. */
const MOST_LABEL_TOKENS = 16

export function* incompleteReasoning(run: Run): Iterable<Signal> {
  // A later call may resolve a doubt, so only the thinking just before a reply is checked.
  for (const { reply } of repliesWithCalls(run)) yield* openDoubt(reply)
  for (const step of run.steps) {
    const text = step.text || thoughtOf(step)
    const isLabel = step.aside && (step.usage?.outputTokens ?? Infinity) <= MOST_LABEL_TOKENS
    if (step.stop === 'max_tokens' && text && !isLabel)
      yield {
        kind: 'proof',
        description: `The token limit cut the agent's ${step.text ? 'reply' : 'thinking'} off.`,
        suggestion: 'Raise maxTokens, or tell the agent to be brief.',
        evidence: [quoting(step, tailOf(text), 'breaks off here')],
      }
  }
}

function* openDoubt(reply: Step): Iterable<Signal> {
  const sentences = readSentences(thoughtOf(reply))
  const index = sentences.findLastIndex((sentence) => sentence.has('doubt'))
  const [doubt, ...after] = index < 0 ? [] : sentences.slice(index)
  if (!doubt || !reply.text || after.some((later) => later.has('resolved') && !later.has('regardless')))
    return
  if (replySays(reply, 'hedge', 'doubt', 'approximate') || asksUser(reply) || admitsTrouble(reply)) return
  yield {
    // If much thinking follows, it has probably settled the doubt in words that the rule does not know.
    kind: clearIf(after.length <= 2),
    description: 'The agent raised a doubt in its thinking, and answered as if it had none.',
    suggestion: 'Tell the agent to settle a doubt with a tool, or to state it in the answer.',
    evidence: [quoting(reply, doubt.text, 'never resolved')],
  }
}
