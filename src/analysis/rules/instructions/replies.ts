import type { Run, Step } from '../../../trace/view.ts'
import { once } from '../../../util/once.ts'
import { requestsOf } from '../../conversations/conversation.ts'
import type { Evidence, SignalKind } from '../../types.ts'
import { quoting } from '../detectors/detector.ts'
import { hasTools } from '../reading/calls.ts'
import { effectOf } from '../reading/effects.ts'
import { admitsTrouble, asksUser } from '../reading/replies.ts'
import { sentencesOf } from '../reading/words.ts'
import type { Requirement } from './requirement.ts'
import type { Scope } from './scope.ts'
import type { Author } from './sentences.ts'

/** A place where an instruction was broken. Its note says how. */
export interface Breach {
  evidence: Evidence
  kind: SignalKind
}

/** Checks the steps that an instruction governs. */
export type StepCheck = (steps: Step[], run: Run) => Breach[]

/** How an instruction was given, which decides the replies that it applies to. */
export interface Binding {
  author: Author
  scope: Scope
  /** It says "always" or "every reply". */
  isStanding: boolean
  isDoubtful: boolean
  /** The prompt or message that holds the instruction speaks of sending or saving something. */
  mayDeliver: boolean
}

const MAX_QUESTION_LENGTH = 300
const MAX_QUESTION_SENTENCES = 3

/** Text next to a tool call is narration, and formatting instructions are rarely meant for it. */
const isReply = (step: Step): boolean =>
  step.text !== '' && !step.toolCalls.length && step.stop !== 'max_tokens'

/** A clarifying question or a refusal. */
const isQuestionOrRefusal = once(
  (step: Step): boolean =>
    step.stop === 'refusal' ||
    (step.text.length <= MAX_QUESTION_LENGTH &&
      sentencesOf(step.text).length <= MAX_QUESTION_SENTENCES &&
      (asksUser(step) || admitsTrouble(step))),
)

const mayHaveWritten = once((run: Run): boolean => run.toolCalls.some((call) => effectOf(call) !== 'read'))

/** Whether the instruction is probably about text that was sent to a tool, and not about the reply. */
function isForTools(requirement: Requirement, { author, scope, mayDeliver }: Binding, run: Run): boolean {
  if (scope === 'reply' || !hasTools(run)) return false
  if (requirement.suitsTools) return true
  if (author === 'prompt' && scope === 'unnamed') return false
  return mayDeliver || mayHaveWritten(run)
}

export function replyCheck(requirement: Requirement, binding: Binding): StepCheck {
  return (steps, run) => {
    if (isForTools(requirement, binding, run)) return []
    const isConversation =
      binding.author === 'prompt' && (run.userMessages.length > 1 || Boolean(run.history))
    const replies = steps.filter(isReply)
    const breaches = replies.flatMap((step): Breach[] => {
      const fault = requirement.faultIn?.(step.text, requestsOf(run)[step.step - 1] ?? '')
      if (!fault) return []
      const wantsWork = binding.scope === 'work' || fault.isLack
      if (wantsWork && isQuestionOrRefusal(step)) return []
      // In a conversation, a demand for content is doubtful: no one wants 200 words in reply to "thanks".
      const isDoubtful =
        fault.isDoubtful ||
        binding.isDoubtful ||
        (isConversation && wantsWork && !(requirement.isMetOnce && binding.isStanding))
      return [
        {
          evidence: quoting(step, fault.quote ?? step.text, fault.note),
          kind: isDoubtful ? 'lead' : 'proof',
        },
      ]
    })
    const isMet = (step: Step): boolean => !requirement.faultIn?.(step.text, '')
    return requirement.isMetOnce && !binding.isStanding && breaches.length && replies.some(isMet)
      ? []
      : breaches
  }
}
