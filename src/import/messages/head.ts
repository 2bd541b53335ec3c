import { converse } from '../../providers/bedrock/converse.ts'
import { field } from '../../providers/gemini/request.ts'
import { readTools } from '../../providers/gemini/tools.ts'
import { readOpenAITools } from '../../providers/openai/chat.ts'
import { toolsEvent } from '../../providers/replies.ts'
import type { EventBody, ToolDefinition } from '../../trace/events.ts'
import { asObject, isObject, type Json, type JsonObject } from '../../util/json.ts'
import { readContent } from './content.ts'

const PROMPT_FIELDS = ['system', 'instructions', 'systemInstruction', 'systemPrompt']

/** Reads the prompt and tools from a request's top-level fields, in any provider's format. */
export function readHead(request: JsonObject): EventBody[] {
  // Google's SDK takes them in `config`.
  const fields = { ...asObject(request.config), ...request }
  const prompts = PROMPT_FIELDS.flatMap((name) => {
    const given = field(fields, name)
    return [given ?? []]
      .flat()
      .flatMap((part) => asObject(part).parts ?? asObject(part).content ?? part) as Json[]
  })
  const texts = readContent('system', prompts).map((event) =>
    // Gemini's reader has no system role, and returns the text as the user's.
    event.name === 'user' ? ({ ...event, name: 'prompt' } as EventBody) : event,
  )
  return [...texts, ...toolsEvent(toolsIn(fields))]
}

/** A request's tools. Empty unless all have names, since a call of an unlisted tool counts as a fault. */
function toolsIn({ tools, functions, toolConfig }: JsonObject): ToolDefinition[] {
  const given = tools ?? functions
  // The AI SDK keeps them by name.
  const list = isObject(given)
    ? Object.entries(given).map(([name, tool]) => ({ name, ...asObject(tool) }))
    : Array.isArray(given)
      ? given
      : []
  const listed = (events: EventBody[]): ToolDefinition[] =>
    events.flatMap(({ name, data }) => (name === 'tools' ? data.tools : []))
  const definitions = [
    ...listed(converse.conversation.readHead({ toolConfig })),
    ...list.flatMap((item) => {
      const tool = asObject(item)
      if (!tool.name && !tool.type && !tool.function) return readTools(tool)
      const schema = tool.input_schema ?? tool.inputSchema
      return listed(readOpenAITools([{ parameters: asObject(schema).jsonSchema ?? schema, ...tool }]))
    }),
  ]
  return definitions.every(({ name }) => name) ? definitions : []
}
