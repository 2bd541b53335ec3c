import { canonicalJson } from '../../trace/json.ts'
import type { ToolCall } from '../../trace/view.ts'
import { once } from './once.ts'

/** Equal for calls of one tool with the same input. */
export const callKey = once((call: ToolCall): string => `${call.name} ${canonicalJson(call.input)}`)
