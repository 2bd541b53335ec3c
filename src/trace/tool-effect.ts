import { asObject } from '../util/json.ts'
import type { ToolDefinition } from './events.ts'

/** What a tool's author declares of it, through MCP's annotations or `sideEffects`. */
export function declaredEffect(tool: {
  annotations?: unknown
  sideEffects?: unknown
}): ToolDefinition['effect'] {
  // A tool with no side effects may still change the test's state, so that is no sign of a lookup.
  if (!tool.annotations) return tool.sideEffects === true ? 'write' : undefined
  const { readOnlyHint, destructiveHint } = asObject(tool.annotations)
  if (readOnlyHint === true) return 'read'
  return readOnlyHint === false || typeof destructiveHint === 'boolean' ? 'write' : undefined
}
