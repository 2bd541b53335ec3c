import type { Run, Step } from '../../trace/view.ts'
import { turnsOf } from '../reading/calls.ts'
import { admitsTrouble, asksUser } from '../reading/replies.ts'
import { sentencesOf, thoughtOf } from '../reading/words.ts'
import { type Detector, quoting, type Signal } from './detector.ts'

const DOUBT =
  /\b(?:not (?:\w+ )?(?:sure|certain)|unsure|unclear|I wonder|(?:should|need to|ought to|must) (?:probably |really )?(?:double-check|verify|check|confirm)|(?:might|may|could) be (?:wrong|outdated|stale|incorrect|out of date)|(?:seems|looks) (?:off|wrong|odd|suspicious)|doesn['’]t (?:add up|seem right|look right))|不确定|不太确定|不清楚|(?:需要|应该)再?(?:核实|确认|验证|检查)|可能(?:有误|不对|过时)/i
const RESOLVED =
  /\b(?:actually|yes|so|therefore|confirm(?:s|ed)|verified|checked|indeed|clearly|matches|correct|right|fine|turns out|because|since|says|shows)\b|所以|因此|确认了|没错|实际上|没问题|显示/i
const HEDGES =
  /\b(?:may|might|possibly|probably|likely|appears?|seems?|assum\w+|unsure|uncertain|unclear|not sure|verify|double-check|approximately|note that)\b|可能|也许|不确定|假设|建议核实|大约/i
const TAIL_LENGTH = 80

export const incompleteReasoning: Detector = (run) => [...openDoubts(run), ...run.steps.flatMap(cutOff)]

/** A doubt before a call may be what the call settles, so only the thinking behind a reply counts. */
function openDoubts(run: Run): Signal[] {
  return turnsOf(run).flatMap(({ reply }): Signal[] => {
    const thought = thoughtOf(reply)
    if (!thought || !DOUBT.test(thought)) return []
    const sentences = sentencesOf(thought)
    const index = sentences.findLastIndex((sentence) => DOUBT.test(sentence))
    const [doubt, ...after] = sentences.slice(index)
    if (!doubt || !reply.text || HEDGES.test(reply.text) || asksUser(reply) || admitsTrouble(reply)) return []
    if (after.some((sentence) => RESOLVED.test(sentence) && !/anyway|regardless|不管/i.test(sentence)))
      return []
    return [
      {
        // Much further thinking has probably dealt with it in words of its own.
        confidence: after.length > 2 ? 0.3 : 0.7,
        description: 'The agent raised a doubt in its thinking, and answered as if it had none.',
        suggestion: 'Tell the agent to settle a doubt with a tool, or to state it in the answer.',
        evidence: [quoting(reply, doubt, 'never resolved')],
      },
    ]
  })
}

function cutOff(step: Step): Signal[] {
  const text = step.text || thoughtOf(step)
  if (step.stop !== 'max_tokens' || !text) return []
  return [
    {
      confidence: 0.9,
      description: `The token limit cut the agent's ${step.text ? 'reply' : 'thinking'} off.`,
      suggestion: 'Raise maxTokens, or tell the agent to be brief.',
      evidence: [quoting(step, text.slice(-TAIL_LENGTH).replace(/^[\udc00-\udfff]/, ''), 'breaks off here')],
    },
  ]
}
