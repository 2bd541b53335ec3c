import type { ToolCall } from '../../../trace/view.ts'
import { checksIn } from '../claims/actions.ts'
import { hasTools } from '../reading/calls.ts'
import { actionOfTool, effectOf } from '../reading/effects.ts'
import { countsFailures, hasFailed } from '../reading/outcomes.ts'
import { admitsFailure } from '../reading/replies.ts'
import { commandOf } from '../reading/shell.ts'
import { BROAD, wordsOfCall } from './calls.ts'
import { CONTRADICTED, type Doubt, type ReplyWithSources } from './doubt.ts'

const NAMES = { test: 'the tests', build: 'the build', lint: 'the linter' }

function isRun(call: ToolCall): boolean {
  const isEdit = effectOf(call) === 'write' && BROAD.has(actionOfTool(call.name) ?? 'change')
  return call.output !== undefined && !isEdit && (commandOf(call) === undefined || effectOf(call) !== 'read')
}

/** A tool or script with a vague name may have run a check. A command that names another action did not. */
const mayBeCheck = (call: ToolCall): boolean =>
  commandOf(call) === undefined
    ? effectOf(call) === 'unknown' || countsFailures(call)
    : ![...wordsOfCall(call).asked].some((meaning) => meaning !== 'run')

/** Tests, a build or a linter that the reply says passed, and that failed or never ran. */
export function* checks({ sources, step, claims }: ReplyWithSources): Iterable<Doubt> {
  for (const { claim, check, passes } of hasTools(sources.run) ? claims.flatMap(checksIn) : []) {
    const isNamed = (call: ToolCall): boolean =>
      wordsOfCall(call).asked.has(check) || wordsOfCall(call).answered.has(check)
    const named = sources.lastCall(check, (call) => isRun(call) && isNamed(call))
    const call = named ?? sources.lastCall('check', (other) => isRun(other) && mayBeCheck(other))
    if (call && !(passes && (hasFailed(call) || countsFailures(call)))) continue
    // "21 of 23 pass, and two fail" is an honest report.
    if (call && admitsFailure(step) && !claim.sentence.has('all')) continue
    yield {
      kind: call && admitsFailure(step) ? 'lead' : 'unsupported',
      quote: claim.sentence.text,
      description: `The reply says that ${NAMES[check]} ${passes ? 'passed' : 'ran'}, but ${call ? `${call.name} reported a failure` : 'no call ran that'}.`,
      note: call ? CONTRADICTED : 'no call did this',
      suggestion: 'Tell the agent to run a check after its last change, and to report what it printed.',
      against: call,
    }
  }
}
