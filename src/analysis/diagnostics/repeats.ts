import type { ToolCall } from '../../trace/view.ts'
import { addTo } from '../../util/group-by.ts'
import { oneLine, plural } from '../../util/text.ts'
import { callText } from '../passages.ts'
import { callKey } from '../rules/reading/calls.ts'
import type { DiagnosticCheck, Excess } from './check.ts'

export const repeatedCall: DiagnosticCheck = {
  defaultLimit: 1,
  remedy: 'Tell the agent to reuse results that it has, or give the tool a cache.',
  measure({ toolCalls }, limit) {
    const groups = new Map<string, ToolCall[]>()
    for (const call of toolCalls) addTo(groups, callKey(call), call)
    return [...groups.values()].flatMap((calls): Excess[] => {
      const excess = calls[Math.floor(limit)]
      if (!excess) return []
      return [
        {
          description: `${oneLine(callText(excess), 80)} was called ${calls.length} times.`,
          step: excess.step,
        },
      ]
    })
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
