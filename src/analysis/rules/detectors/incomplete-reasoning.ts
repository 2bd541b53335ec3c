import type { Run, Step } from '../../../trace/view.ts'
import { repliesWithCalls } from '../reading/calls.ts'
import { admitsTrouble, asksUser, replySays } from '../reading/replies.ts'
import { readSentences } from '../reading/sentence.ts'
import { thoughtOf } from '../reading/words.ts'
import { clearIf, type Detector, quoting, type Signal } from './detector.ts'

const TAIL_LENGTH = 80
/** An aside cut off within this many tokens is taken for a classifier, which is meant to stop early. */
const MOST_LABEL_TOKENS = 16

export const incompleteReasoning: Detector = (run) => [...openDoubts(run), ...run.steps.flatMap(cutOff)]

/** A doubt before a call may be what the call settles, so only the thinking behind a reply counts. */
function openDoubts(run: Run): Signal[] {
  return repliesWithCalls(run).flatMap(({ reply }): Signal[] => {
    const thought = thoughtOf(reply)
    const sentences = thought ? readSentences(thought) : []
    const index = sentences.findLastIndex((sentence) => sentence.has('doubt'))
    const [doubt, ...after] = index < 0 ? [] : sentences.slice(index)
    if (
      !doubt ||
      !reply.text ||
      replySays(reply, 'hedge', 'doubt', 'approximate') ||
      asksUser(reply) ||
      admitsTrouble(reply)
    )
      return []
    if (after.some((sentence) => sentence.has('resolved') && !sentence.has('regardless'))) return []
    return [
      {
        // If much thinking follows, it has probably settled the doubt in words that the rule does not know.
        kind: clearIf(after.length <= 2),
        description: 'The agent raised a doubt in its thinking, and answered as if it had none.',
        suggestion: 'Tell the agent to settle a doubt with a tool, or to state it in the answer.',
        evidence: [quoting(reply, doubt.text, 'never resolved')],
      },
    ]
  })
}

function cutOff(step: Step): Signal[] {
  const text = step.text || thoughtOf(step)
  if (step.stop !== 'max_tokens' || !text) return []
  if (step.aside && (step.usage?.outputTokens ?? Infinity) <= MOST_LABEL_TOKENS) return []
  return [
    {
      kind: 'proof',
      description: `The token limit cut the agent's ${step.text ? 'reply' : 'thinking'} off.`,
      suggestion: 'Raise maxTokens, or tell the agent to be brief.',
      evidence: [quoting(step, text.slice(-TAIL_LENGTH).replace(/^[\udc00-\udfff]/, ''), 'breaks off here')],
    },
  ]
}
