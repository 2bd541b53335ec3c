import { isObject, type Json } from '../../util/json.ts'
import type { LinkedStep, ToolCall } from '../steps.ts'
import { isHandoff } from './labels.ts'

/** How many running calls a request is compared with. The limit keeps the work linear. */
const MAX_COMPARED = 50
const MIN_VALUE_LENGTH = 3

/** Sets `within` on the steps of each conversation that began and ended between a call and its result. */
export function markEnclosingCalls(steps: LinkedStep[], answeredAt: Map<ToolCall, number>): void {
  const running = new Set<ToolCall>()
  for (const { step, data, given, parent } of steps) {
    const candidates: ToolCall[] = []
    for (const call of !parent && (data.nested || data.duringCall) ? running : []) {
      if ((answeredAt.get(call) ?? 0) < step.step) running.delete(call)
      else if (candidates.push(call) === MAX_COMPARED) break
    }
    const asked = given.messages.map(({ text }) => text).join('\n')
    // Among parallel calls, prefer the one whose input appears in this step's messages.
    const call = candidates.find(({ input }) => isPassedOn(input, asked)) ?? candidates[0]
    const within = call ? { step: call.step, name: call.name } : parent?.step.within
    if (within) step.within = within
    for (const own of step.toolCalls) if (!own.server && !isHandoff(own.name)) running.add(own)
  }
}

const isPassedOn = (input: Json, asked: string): boolean =>
  (isObject(input) ? Object.values(input) : [input]).some(
    (value) => typeof value === 'string' && value.length >= MIN_VALUE_LENGTH && asked.includes(value),
  )
