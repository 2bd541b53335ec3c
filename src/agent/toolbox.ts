import { contentText } from '../providers/content.ts'
import type { OfferedTool } from '../providers/dialect.ts'
import { TracegateError } from '../util/errors.ts'
import { isObject, type JsonObject, toJson } from '../util/json.ts'
import { once } from '../util/once.ts'
import { attachmentsOf } from './result-content.ts'
import { withNotes } from './result-notes.ts'
import { checkTool, type Tool, type Unchecked } from './tool.ts'
import { toJsonSchema } from './tool-schema.ts'

/** A runnable tool of the Anthropic SDK, as `betaZodTool` and `betaTool` make them. */
export interface RunnableTool {
  name: string
  parse: (input: unknown) => unknown
  run: (input: Unchecked, context?: Unchecked) => unknown
}

/** A tool that the provider runs itself, such as Anthropic's web search. */
export interface ServerTool {
  type: string
  name: string
  run?: undefined
  [field: string]: unknown
}

export type AnyTool<State = Unchecked> = Tool<State> | RunnableTool | ServerTool

export interface PreparedTool {
  definition: OfferedTool
  /** Undefined for a server tool. */
  tool?: Tool
}

export type Toolbox = Map<string, PreparedTool>

const prepared = once(prepare)

const isRunnable = (tool: AnyTool): tool is RunnableTool => isObject(tool) && 'parse' in tool
const isServerTool = (tool: AnyTool): tool is ServerTool => isObject(tool) && 'type' in tool && !tool.run

export function checkTools(where: string, tools: readonly AnyTool[]): void {
  const names = new Set<string>()
  for (const tool of tools) {
    if (!isRunnable(tool) && !isServerTool(tool)) checkTool(tool)
    if (names.has(tool.name))
      throw new TracegateError('config', `${where} has two tools named "${tool.name}". Rename one.`)
    names.add(tool.name)
  }
}

export async function openToolbox(tools: readonly AnyTool[]): Promise<Toolbox> {
  const toolbox: Toolbox = new Map()
  for (const tool of tools) toolbox.set(tool.name, await prepared(tool))
  return toolbox
}

async function prepare(given: AnyTool): Promise<PreparedTool> {
  const { name } = given
  if (isServerTool(given)) return { definition: { name, native: toJson(given) as JsonObject } }
  if (!isRunnable(given)) {
    const schema = await toJsonSchema(name, given.input)
    return { tool: given, definition: { name, description: given.description, schema } }
  }

  const {
    run: _run,
    parse: _parse,
    close: _close,
    ...fields
  } = given as RunnableTool & Partial<Tool> & JsonObject
  const { sideEffects, onReplay, timeout, ...native } = fields
  const input = isObject(native.input_schema) ? native.input_schema : undefined
  const tool: Tool = {
    name,
    sideEffects,
    onReplay,
    timeout,
    input,
    async run(value, context) {
      const toolUse = { type: 'tool_use', id: '', name, input: value }
      const { signal } = context
      const content = toJson(await given.run(given.parse(value), { toolUse, toolUseBlock: toolUse, signal }))
      return withNotes(context, contentText(content), { attachments: attachmentsOf(content) })
    },
  }
  const schema = await toJsonSchema(name, input)
  return {
    tool,
    definition: { name, description: native.description, schema, native: toJson(native) as JsonObject },
  }
}
