import { asObject } from '../util/json.ts'
import type { ToolDefinition } from './events.ts'

/** Whether a tool is declared to read or to write, through MCP's annotations or `sideEffects`. */
export function declaredEffect(tool: {
  annotations?: unknown
  sideEffects?: unknown
}): ToolDefinition['effect'] {
  // `sideEffects: false` doesn't mean read-only, because the tool may still change the test's state.
  if (!tool.annotations) return tool.sideEffects === true ? 'write' : undefined
  const { readOnlyHint, destructiveHint } = asObject(tool.annotations)
  if (readOnlyHint === true) return 'read'
  return readOnlyHint === false || typeof destructiveHint === 'boolean' ? 'write' : undefined
}
