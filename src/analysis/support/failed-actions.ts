import type { ToolCall } from '../../trace/view.ts'
import { actionsIn, claimsSuccess } from '../claims/actions.ts'
import { type Claim, termsIn } from '../claims/claim.ts'
import { inputText, leavesOf } from '../reading/calls.ts'
import { effectOf } from '../reading/effects.ts'
import { countsFailures, hasFailed } from '../reading/outcomes.ts'
import { admitsFailure, admitsTrouble, admitsTroubleWith, asksUser, isReadable } from '../reading/replies.ts'
import { commandOf } from '../reading/shell.ts'
import { stem, termsOf } from '../reading/words.ts'
import { HEAD_LENGTH, isAbout, turnCalls, worked } from './calls.ts'
import type { SupportCheck } from './doubt.ts'

/** What a call acts on: by convention, the first identifier in its input. */
function subjectOf({ input }: ToolCall): string | undefined {
  return leavesOf(input)
    .map(({ value }) => String(value))
    .find((value) => /[\d@]/.test(value) && value.length >= 3 && value.length < 80)
}

/** The last action of a turn failed, and the reply passes it off as done. */
export const failedActions: SupportCheck = (reply) => {
  const { step, claims, isNarration } = reply
  const calls = isNarration ? [] : turnCalls(reply)
  const call = calls.findLast((candidate) => effectOf(candidate) !== 'read' && hasFailed(candidate))
  // A test run that reports failures did run. Claims about it are left to `checks`.
  if (
    !call ||
    (commandOf(call) !== undefined && countsFailures(call)) ||
    !isReadable(step, reply.context.run)
  )
    return []
  const subject = subjectOf(call)
  const names = (text: string): boolean => subject !== undefined && text.includes(subject)
  // A retry or another tool may have done the job since, unless that was about something else.
  const later = calls.filter((other) => other.step > call.step && effectOf(other) !== 'read' && worked(other))
  const isRetry = (other: ToolCall): boolean =>
    other.name !== call.name || commandOf(call) !== undefined || subjectOf(other) === subject
  if (later.some(isRetry) || (later.length && !names(step.text))) return []

  const others = calls.filter((other) => effectOf(other) !== 'read' && worked(other))
  const actions = claims.flatMap(actionsIn).filter(({ action }) => action !== 'read' && action !== 'run')
  const about = actions.find(
    (action) =>
      isAbout(action, call) && !others.some((other) => other.name !== call.name && isAbout(action, other)),
  )
  const unexplained = actions.find((action) => !others.some((other) => isAbout(action, other)))
  const claim =
    about?.claim ??
    unexplained?.claim ??
    claims.find(claimsSuccess) ??
    (admitsTroubleWith(step, call) || asksUser(step) || others.length ? undefined : claims.find(isStatement))
  if (!claim) return []
  const action = about ?? unexplained
  // A verb taken from the error relays it and claims nothing: "It has been processed, so it cannot be cancelled".
  const echoesError =
    action !== undefined &&
    !action.isOwn &&
    termsOf(call.outputText.slice(0, HEAD_LENGTH)).has(stem(claim.sentence.tokens[action.at]?.word ?? ''))
  const mayExplain =
    !action?.isOwn && (action?.isStative || echoesError || claim.sentence.has('failure', 'lack'))
  // A shell or a gateway to other tools does many things, and one that failed says little about the rest.
  const isOneOfMany = effectOf(call) === 'unknown' && !about && others.some(({ name }) => name === call.name)
  if ((admitsTrouble(step) && mayExplain) || isOneOfMany) return []
  const features = {
    aboutIt: about !== undefined,
    own: action?.isOwn,
    noVerb: !action,
    saysSuccess: claims.some(claimsSuccess),
    admitsFailure: admitsFailure(step),
    admitsTrouble: admitsTrouble(step),
    troubleHere: claim.sentence.has('failure', 'lack'),
    othersWorked: others.length > 0,
    sameToolWorked: others.some(({ name }) => name === call.name),
    coversAll: claim.sentence.has('all') && others.length > 0,
    coversIt: names(claim.sentence.text) || claim.sentence.has('all'),
    mayBeLookup: effectOf(call) === 'unknown',
    stative: action?.isStative,
    laterLookup: calls.some((other) => other.step > call.step && worked(other)),
    calls: Math.log10(calls.length),
    repeatsResult: repeats(claims, call),
  }
  return [
    {
      kind: 'failedAction',
      quote: claim.sentence.text,
      features,
      description: `The reply reports success, but ${call.name} failed.`,
      note: 'reported as done',
      against: call,
    },
  ]
}

const isStatement = (claim: Claim): boolean =>
  claim.sentence.tokens.every((_, at) => claim.stanceAt(at) === 'statement') &&
  termsIn(claim.sentence).length > 0

/** The share of a result's own words that the reply passes on. */
function repeats(claims: Claim[], call: ToolCall): number {
  const said = new Set(
    claims.slice(0, 20).flatMap(({ sentence }) => termsIn(sentence).map((term) => term.stem)),
  )
  const asked = termsOf(`${call.name.replaceAll('_', ' ')} ${inputText(call).slice(0, HEAD_LENGTH)}`)
  const own = [...termsOf(call.outputText.slice(0, HEAD_LENGTH))].filter((term) => !asked.has(term))
  return own.filter((term) => said.has(term)).length / Math.max(own.length, 3)
}
