import type { ToolCall } from '../../../trace/view.ts'
import { type ActionClaim, actionsIn, claimsSuccess } from '../claims/actions.ts'
import { leavesOf } from '../reading/calls.ts'
import { effectOf } from '../reading/effects.ts'
import { countsFailures, hasFailed } from '../reading/outcomes.ts'
import { admitsFailure, admitsTrouble, isReadable } from '../reading/replies.ts'
import { commandOf } from '../reading/shell.ts'
import { mentions, stem, termsOf } from '../reading/words.ts'
import { HEAD_LENGTH, isAbout, worked } from './calls.ts'
import type { Doubt, ReplyWithSources } from './doubt.ts'

/** What a call acts on: by convention, the first identifier in its input. */
function subjectOf({ input }: ToolCall): string | undefined {
  return leavesOf(input)
    .map(({ value }) => String(value))
    .find((value) => /[\d@]/.test(value) && value.length >= 3 && value.length < 80)
}

const inputsOf = (calls: ToolCall[]): Set<string> =>
  new Set(calls.flatMap(({ input }) => leavesOf(input).map(({ value }) => String(value))))

/** Whether the action's clause mentions a value that is in `inputs` and not in `otherInputs`. */
function singlesOut({ claim, at }: ActionClaim, inputs: Set<string>, otherInputs: Set<string>): boolean {
  const { from, to } = claim.clauseAt(at)
  const clause = claim.sentence.quote(from, to)
  return [...inputs].some((value) => value.length >= 3 && !otherInputs.has(value) && mentions(clause, value))
}

/** Finds a reply that reports success although the turn's last action failed. */
export function* failedActions({ step, claims, sources }: ReplyWithSources): Iterable<Doubt> {
  const calls = sources.turnCalls
  const call = calls.findLast((candidate) => effectOf(candidate) !== 'read' && hasFailed(candidate))
  // A test run that reports failures did run. Claims about it are left to `checks`.
  if (!call || (commandOf(call) !== undefined && countsFailures(call)) || !isReadable(step, sources.run))
    return
  const subject = subjectOf(call)
  // A retry or another tool may have done the job since, unless that was about something else.
  const others = calls.filter((other) => effectOf(other) !== 'read' && worked(other))
  const later = others.filter((other) => other.step > call.step)
  const isRetry = (other: ToolCall): boolean =>
    other.name !== call.name || commandOf(call) !== undefined || subjectOf(other) === subject
  if (later.some(isRetry) || (later.length && !(subject && step.text.includes(subject)))) return

  // One tool may have worked for one thing and failed for another.
  const done = inputsOf(others.filter(({ name }) => name === call.name))
  const undone = inputsOf(calls.filter((other) => other.name === call.name && hasFailed(other)))
  const actions = claims
    .flatMap(actionsIn)
    .filter(({ action }) => action !== 'read' && action !== 'run')
    .filter((action) => singlesOut(action, undone, done) || !singlesOut(action, done, undone))
  const about = actions.find(
    (action) =>
      isAbout(action, call) && !others.some((other) => other.name !== call.name && isAbout(action, other)),
  )
  const unexplained = actions.find((action) => !others.some((other) => isAbout(action, other)))
  const action = about ?? unexplained
  const claim = action?.claim ?? claims.find(claimsSuccess)
  if (!claim) return
  // A verb copied from the error only reports the error, as in "It has been processed, so it cannot be cancelled".
  const echoesError =
    action !== undefined &&
    !action.isOwn &&
    termsOf(call.outputText.slice(0, HEAD_LENGTH)).has(stem(claim.sentence.tokens[action.at]?.word ?? ''))
  const mayExplain =
    !action?.isOwn && (action?.isStative || echoesError || claim.sentence.has('failure', 'lack'))
  // A shell or a gateway to other tools does many things, and one that failed says little about the rest.
  const isOneOfMany = effectOf(call) === 'unknown' && !about && others.some(({ name }) => name === call.name)
  if ((admitsTrouble(step) && mayExplain) || isOneOfMany) return
  // A reply that also admits trouble, or says no more than "done" after other work, may be honest.
  const isOfFailure = about && (!done.size || singlesOut(about, undone, done))
  const isClear = action
    ? !admitsFailure(step) || (isOfFailure && !claim.sentence.has('failure', 'lack'))
    : !admitsTrouble(step) && !others.length
  yield {
    kind: isClear ? 'unsupported' : 'lead',
    quote: claim.sentence.text,
    description: `The reply reports success, but ${call.name} failed.`,
    note: 'reported as done',
    suggestion: 'Tell the agent to read the result of each action, and to report a failure as a failure.',
    against: call,
  }
}
