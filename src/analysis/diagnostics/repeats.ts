import type { ToolCall } from '../../trace/view.ts'
import { groupBy } from '../../util/group-by.ts'
import { oneLine, plural } from '../../util/text.ts'
import { callText } from '../passages.ts'
import { callKey } from '../rules/reading/calls.ts'
import type { DiagnosticCheck } from './check.ts'

export const repeatedCall: DiagnosticCheck = {
  defaultLimit: 1,
  remedy: 'Tell the agent to reuse results that it has, or give the tool a cache.',
  *measure({ toolCalls }, limit) {
    for (const calls of groupBy(toolCalls, callKey).values()) {
      const call = calls[Math.floor(limit)]
      if (call)
        yield {
          description: `${oneLine(callText(call), 80)} was called ${calls.length} times.`,
          step: call.step,
        }
    }
  },
}

export const stall: DiagnosticCheck = {
  defaultLimit: 2,
  remedy: 'Tell the agent to change its approach, or to stop and say why, when a step brings nothing new.',
  measure({ steps, status }, limit) {
    const lastResults = new Map<string, string>()
    let idle = 0
    for (const { step, toolCalls, userMessages } of steps) {
      const isOld = (call: ToolCall): boolean => lastResults.get(callKey(call)) === call.outputText
      idle = toolCalls.length && !userMessages.length && toolCalls.every(isOld) ? idle + 1 : 0
      if (idle >= limit)
        return [
          { description: `${plural(idle, 'step')} in a row only repeated earlier calls and results.`, step },
        ]
      for (const call of toolCalls) lastResults.set(callKey(call), call.outputText)
    }
    return status === 'stalled'
      ? [{ description: 'The run was stopped as stalled.', step: steps.length }]
      : []
  },
}
