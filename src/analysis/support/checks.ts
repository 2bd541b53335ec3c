import type { ToolCall } from '../../trace/view.ts'
import { type CheckClaim, checksIn } from '../claims/actions.ts'
import { actionOfTool, effectOf } from '../reading/effects.ts'
import { countsFailures, hasFailed } from '../reading/outcomes.ts'
import { admitsFailure } from '../reading/replies.ts'
import { commandOf, exitCodeOf } from '../reading/shell.ts'
import { BROAD, isInOlderCalls, RECENT_CALLS, wordsOfCall } from './calls.ts'
import type { Doubt, ReplyWithSources, SupportCheck } from './doubt.ts'

/** Tests, a build or a linter that the reply says passed, and that failed or never ran. */
export const checks: SupportCheck = (reply) =>
  reply.context.hasTools
    ? reply.claims
        .flatMap(checksIn)
        .slice(0, RECENT_CALLS)
        .flatMap((claimed) => checkDoubt(reply, claimed))
    : []

function checkDoubt(
  { context, step, isNarration }: ReplyWithSources,
  { claim, check, at, passes }: CheckClaim,
): Doubt[] {
  const calls = context.calls.slice(-RECENT_CALLS).filter((call) => call.output !== undefined)
  const isEdit = (call: ToolCall): boolean =>
    effectOf(call) === 'write' && BROAD.has(actionOfTool(call.name) ?? 'change')
  const isRun = (call: ToolCall): boolean =>
    !isEdit(call) && (commandOf(call) === undefined || effectOf(call) !== 'read')
  const ran = calls.filter(isRun)
  const related = ran.findLast(
    (call) => wordsOfCall(call).asked.has(check) || wordsOfCall(call).answered.has(check),
  )
  // With no call that names the check, an unclear tool or script may have run it.
  // A command that names another action did not.
  const mayHaveRun = (other: ToolCall): boolean =>
    commandOf(other) === undefined
      ? effectOf(other) === 'unknown' || countsFailures(other)
      : ![...wordsOfCall(other).asked].some((meaning) => meaning !== 'run')
  const call = related ?? ran.findLast(mayHaveRun)
  const hasGoneWrong = call !== undefined && (hasFailed(call) || countsFailures(call))
  if (call ? !passes || !hasGoneWrong : isInOlderCalls(check, context)) return []
  // "21 of 23 pass, and two fail" is an honest report.
  if (call && admitsFailure(step) && !claim.sentence.has('all')) return []
  const features = {
    neverRan: !call,
    related: related !== undefined,
    isLast: call !== undefined && call === ran.at(-1),
    exitCode: call !== undefined && Boolean(exitCodeOf(call)),
    admitsFailure: admitsFailure(step),
    numbered: /\d/.test(claim.sentence.quote(Math.max(0, at - 3), at + 4)) && !claim.sentence.has('all'),
    inContext: !call && context.vocabulary.has('pas'),
    narration: isNarration,
  }
  const what = { test: 'the tests', build: 'the build', lint: 'the linter' }[check]
  return [
    {
      kind: 'check',
      quote: claim.sentence.text,
      features,
      description: `The reply says that ${what} ${passes ? 'passed' : 'ran'}, but ${call ? `${call.name} reported a failure` : 'no call ran that'}.`,
      note: call ? 'the result says otherwise' : 'no call did this',
      against: call,
    },
  ]
}
