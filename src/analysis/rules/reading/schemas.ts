import type { ToolDefinition } from '../../../trace/events.ts'
import type { Run, ToolCall } from '../../../trace/view.ts'
import { asObject, isObject, textOf } from '../../../util/json.ts'
import { once } from '../../../util/once.ts'

export const toolsByName = once(({ tools = [] }: Run) => new Map(tools.map((tool) => [tool.name, tool])))

export const definitionsText = once(({ tools }: Run): string => textOf(tools))

const declares = ({ schema }: ToolDefinition, key: string): boolean =>
  Object.hasOwn(asObject(schema?.properties), key)

/** The other tool whose parameters a call uses in place of its own tool's. */
export function borrowedFrom(run: Run, { name, input }: ToolCall): { tool: string; key: string } | undefined {
  const own = toolsByName(run).get(name)
  if (!own?.schema?.properties || !isObject(input)) return undefined
  const keys = Object.keys(input)
  const key = keys.find((candidate) => !declares(own, candidate))
  if (key === undefined) return undefined
  const other = run.tools?.find((tool) => keys.every((candidate) => declares(tool, candidate)))
  return other && { tool: other.name, key }
}
