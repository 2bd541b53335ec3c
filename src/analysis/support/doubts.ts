import type { Place, Step } from '../../trace/view.ts'
import { type Claim, claimsIn, claimsOf } from '../claims/claim.ts'
import { Sources } from '../context/sources.ts'
import { type Conversation, givenAt } from '../conversations/conversation.ts'
import { saidIn } from '../reading/replies.ts'
import { readSentences } from '../reading/sentence.ts'
import { bindings } from './bindings.ts'
import { checks } from './checks.ts'
import { citations } from './citations.ts'
import { content } from './content.ts'
import type { Doubt, SupportCheck } from './doubt.ts'
import { failedActions } from './failed-actions.ts'
import { figures } from './figures.ts'
import { flags } from './flags.ts'
import { identifiers } from './identifiers.ts'
import { inputDoubts } from './inputs.ts'
import { missingActions } from './missing-actions.ts'
import { moments } from './moments.ts'
import { names } from './names.ts'
import { negations } from './negations.ts'
import { quotations } from './quotations.ts'
import { schedules } from './schedules.ts'
import { states } from './states.ts'

const CHECKS: SupportCheck[] = [
  identifiers,
  figures,
  moments,
  schedules,
  names,
  quotations,
  flags,
  states,
  negations,
  bindings,
  failedActions,
  missingActions,
  checks,
  citations,
  content,
]

/** The conversation is read once per agent. With more agents than this it is read once for all, to stay linear. */
const MAX_READERS = 12

export interface PlacedDoubt extends Doubt {
  place: Place
  /** The agent had seen something that the trace does not hold, which may be the source. */
  isUnseen: boolean
}

/** Of the text beside a call, only the lines that may hold a value are worth reading. */
function valueClaimsOf({ text }: Step): Claim[] {
  const lines = saidIn(text)
    .split('\n')
    .filter((line) => /\d|@|:\/\//.test(line))
  return lines.length ? claimsIn(readSentences(lines.join('\n'))) : []
}

/** What a run's replies and calls hold that nothing before them supports. */
export function doubtsIn(run: Conversation): PlacedDoubt[] {
  const agents = new Set(run.originals?.map(({ agent }) => agent))
  if (agents.size < 2 || agents.size > MAX_READERS) return doubtsOf(run, () => true)
  return [...agents]
    .flatMap((agent) => doubtsOf(run, (step) => step.agent === agent))
    .sort((a, b) => a.place.step - b.place.step)
}

function doubtsOf(run: Conversation, isOwn: (step: Step) => boolean): PlacedDoubt[] {
  const context = new Sources(givenAt(run, run.steps.find(isOwn)?.step ?? 1))
  context.isPartial ||= Boolean(run.branchedFrom?.isCut)
  for (const step of run.branchedFrom?.steps ?? []) {
    for (const message of step.given?.messages ?? []) context.hear({ ...message, step: 1 })
    context.inherit(step)
  }
  const doubts: PlacedDoubt[] = []
  const report = (found: Doubt[], place: Place): void => {
    for (const doubt of found) doubts.push({ ...doubt, place, isUnseen: context.isPartial && !doubt.against })
  }
  for (const step of run.steps) {
    for (const message of step.userMessages) context.hear(message)
    if (step.context) context.see(step.context.map(({ text }) => text).join('\n'))
    if (!isOwn(step)) {
      context.inherit(step)
      continue
    }
    if (step.given) context.brief(givenAt(run, step.step))
    for (const call of step.toolCalls) if (call.server) context.learnFrom(call)
    const calls = step.toolCalls.filter((call) => !call.server)
    if (step.text) {
      // Text beside a call is read only for values, except in the last step, where it is the agent's only report.
      const claims = calls.length && step !== run.steps.at(-1) ? valueClaimsOf(step) : claimsOf(step)
      const reply = { step, claims, context, isNarration: calls.length > 0 }
      for (const check of claims.length ? CHECKS : []) report(check(reply), step)
    }
    // Without the task, nearly every first input would look invented.
    if (run.prompt || run.input) for (const call of calls) report(inputDoubts(call, context), call)
    for (const call of calls) context.learnFrom(call)
  }
  return doubts
}
