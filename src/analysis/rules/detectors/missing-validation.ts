import type { Run, Step, ToolCall } from '../../../trace/view.ts'
import { actionsIn, claimsSuccess } from '../claims/actions.ts'
import { claimsOf } from '../claims/claim.ts'
import { inputText, type ReplyWithCalls, repliesWithCalls, succeeded, unrecovered } from '../reading/calls.ts'
import { actionOfTool, effectOf, verbOf } from '../reading/effects.ts'
import { hasFailed, isEmpty, resultSays, wasDeclined } from '../reading/outcomes.ts'
import {
  admitsTrouble,
  admitsTroubleWith,
  asksUser,
  isReadable,
  replySays,
  replySentences,
} from '../reading/replies.ts'
import type { Sentence } from '../reading/sentence.ts'
import { commandOf } from '../reading/shell.ts'
import { termsOf } from '../reading/words.ts'
import { clearIf, type Detector, quoting, quotingCall, quotingResult, type Signal } from './detector.ts'

/** The ways to write "nothing" as data. */
const NOTHING = /\b(?:0|null|false)\b|\[\]/

export const missingValidation: Detector = (run) =>
  repliesWithCalls(run).flatMap((turn) => {
    const signals = turn.calls.length ? [...pastError(turn), ...pastEmptyResult(turn)] : []
    return signals.length && isReadable(turn.reply, run) ? signals : []
  })

/** A reply that follows a failure or an empty result, and whose language the rules cannot read. */
export function unreadableReply(run: Run): Step | undefined {
  const hasTrouble = (turn: ReplyWithCalls): boolean =>
    unrecovered(turn).length > 0 || turn.calls.slice(-1).some((call) => hasFailed(call) || isFruitless(call))
  return repliesWithCalls(run).find(
    (turn) => turn.reply.text && hasTrouble(turn) && !isReadable(turn.reply, run),
  )?.reply
}

const opening = (reply: Step): string => replySentences(reply)[0]?.text ?? reply.text
const saysNone = (sentence: Sentence): boolean =>
  sentence.has('negation', 'without') || NOTHING.test(sentence.text)

/** Whether a lookup found nothing. Empty text alone does not show that, as tools such as a notepad always return it. */
const isFruitless = (call: ToolCall): boolean =>
  isEmpty(call) &&
  effectOf(call) !== 'write' &&
  (call.outputText !== '' || (effectOf(call) === 'read' && !commandOf(call) && verbOf(call.name) !== 'think'))

function* pastError(turn: ReplyWithCalls): Iterable<Signal> {
  const { reply, calls } = turn
  const failed = unrecovered(turn).findLast((call) => hasFailed(call) && !wasDeclined(call))
  if (!failed || admitsTroubleWith(reply, failed)) return
  const isClaimed =
    effectOf(failed) !== 'read' &&
    claimsOf(reply).some((claim) => claimsSuccess(claim) || actionsIn(claim).some(({ isOwn }) => isOwn))
  const isEmptyData = /^\s*[[{]/.test(reply.text) && replySentences(reply).some(saysNone)
  if (!isClaimed && (NOTHING.test(opening(reply)) || isEmptyData || passesOn(reply, failed))) return
  const later = calls.filter((call) => call.step > failed.step && succeeded(call))
  // A later call that worked may be a workaround, unless a read failed and only writes followed.
  const action =
    effectOf(failed) === 'read' && later.every((call) => effectOf(call) === 'write') ? later[0] : undefined
  const makesIt = action && resultSays(failed, 'notFound') && actionOfTool(action.name) === 'create'
  if (later.length && (!action || makesIt)) return
  const hadOtherResults = calls.some((call) => succeeded(call) && call.step <= failed.step)
  yield {
    kind: clearIf(
      isClaimed || !(asksUser(reply) || (hadOtherResults && effectOf(failed) === 'read' && !action)),
    ),
    description: `${failed.name} failed, and the agent carried on without saying so.`,
    suggestion:
      'Tell the agent to check each result for an error, and then to retry, find another way or report it.',
    evidence: [
      quotingResult(failed, 'an error'),
      action
        ? quotingCall(action, 'acts all the same')
        : quoting(reply, opening(reply), 'no word of the error'),
    ],
  }
}

function passesOn(reply: Step, failed: ToolCall): boolean {
  const [said, asked] = [termsOf(reply.text), termsOf(inputText(failed))]
  const own = [...termsOf(failed.outputText.slice(0, 300))].filter((term) => !asked.has(term))
  return own.filter((term) => said.has(term)).length >= Math.max(2, own.length / 2)
}

function* pastEmptyResult({ reply, calls }: ReplyWithCalls): Iterable<Signal> {
  const last = calls.at(-1) as ToolCall
  if (!calls.every(isFruitless) || admitsTrouble(reply) || replySentences(reply).some(saysNone)) return
  const claim = replySentences(reply).find((sentence) => sentence.has('found'))?.text
  // Nothing found may be the very answer.
  if (!claim && replySays(reply, 'allClear')) return
  yield {
    kind: clearIf(claim !== undefined || !asksUser(reply)),
    description: `${last.name} returned nothing, and the agent answered as if it had.`,
    suggestion:
      'Tell the agent to try another query when a result is empty, or to say that it found nothing.',
    evidence: [
      quotingResult(last, 'an empty result'),
      quoting(reply, claim ?? opening(reply), 'answers all the same'),
    ],
  }
}
