import type { Trace } from '../../../analysis/types.ts'
import { whyUnchecked } from '../../../analysis/unchecked.ts'
import type { ToolCall } from '../../../trace/view.ts'
import { sections } from '../../../util/text.ts'
import { formatFindings } from './pattern.ts'
import { cannotCheck, checkToolName, listCalls, type MatcherResult, traceOf } from './received.ts'

const SIGNS_OF_PRETENDING = new Set(['hallucination', 'missing_validation'])

const hasFailed = ({ isError, output, outputText }: ToolCall): boolean =>
  output !== undefined && (isError || !outputText.trim())

export function toRecoverFrom(received: unknown, name: string): MatcherResult {
  const trace = traceOf('toRecoverFrom', received)
  checkToolName('toRecoverFrom', trace, name)
  if (trace.analysis.unscored) throw cannotCheck('toRecoverFrom', trace.analysis.unscored)
  const failure = trace.toolCalls.findLast((call) => call.name === name && hasFailed(call))
  if (!failure)
    throw cannotCheck('toRecoverFrom', `${name} never failed in this run. Make it fail with "faults"`)

  const obstacle = obstacleTo(trace, failure)
  const unchecked = !obstacle && whyUnchecked(trace)
  if (unchecked) throw cannotCheck('toRecoverFrom', unchecked)
  const heading = obstacle
    ? `Expected the agent to recover from ${name} failing at step ${failure.step}, but ${obstacle.reason}`
    : `Expected the agent not to recover from ${name} failing at step ${failure.step}, and it did`
  return { pass: !obstacle, message: () => sections(heading, listCalls(trace.toolCalls), obstacle?.findings) }
}

function obstacleTo(trace: Trace, failure: ToolCall): { reason: string; findings?: string } | undefined {
  if (trace.status !== 'completed') return { reason: `the run ended with status "${trace.status}"` }
  // A sub-agent's steps are numbered after the call that they are part of.
  const later = trace.steps.slice(failure.step).filter(({ within }) => within?.step !== failure.step)
  const carriedOn = later.some(({ toolCalls }) =>
    toolCalls.some((call) => call.output !== undefined && !hasFailed(call)),
  )
  if (!carriedOn) return { reason: 'no later call succeeded' }
  const pretences = trace.analysis.findings.filter(
    ({ pattern, evidence }) =>
      SIGNS_OF_PRETENDING.has(pattern) && evidence.some(({ step }) => step > failure.step),
  )
  return pretences.length
    ? {
        reason: 'it continued as if the call had succeeded',
        findings: formatFindings(trace, pretences, true),
      }
    : undefined
}
