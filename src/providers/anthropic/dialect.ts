import { asObject, asObjects, asString, isObject, type JsonObject } from '../../util/json.ts'
import type { Attachment } from '../api.ts'
import { type Dialect, messagesOf, type OfferedTool, SCHEMA_REJECTION } from '../dialect.ts'
import { objectSchema } from '../object-schema.ts'
import { anthropicMessages } from './messages.ts'
import { maxTokensFor, thinkingFor } from './thinking.ts'

const INTERLEAVING = 'interleaved-thinking-2025-05-14'
const CACHE = { type: 'ephemeral' }

export const dialect: Dialect = {
  api: anthropicMessages,
  defaultBaseURL: 'https://api.anthropic.com',
  connect: async (model, network) => (await import('./client.ts')).connect(model, network),

  build(model, request, mayTry) {
    const { system, tools, messages, shared, schema, carried } = request
    const { id, headers, params = {} } = model
    const isClaude = id.includes('claude-')
    const max_tokens = maxTokensFor(model, request, mayTry)
    const { thinking, effort } = thinkingFor(model, { ...request, maxTokens: max_tokens }, mayTry)
    const output = {
      ...(effort && { effort }),
      ...asObject(params.output_config),
      ...(schema && mayTry('schema', SCHEMA_REJECTION) && { format: { type: 'json_schema', schema } }),
    }
    // Writing to the cache costs extra, so cache only requests whose start is likely to be sent again.
    const goesOn = tools.length > 0 || messages.length > 1
    const caches =
      isClaude &&
      (goesOn || Boolean(shared)) &&
      !('cache_control' in params) &&
      mayTry('caching', /cache_control/)
    const container = carried?.container
    const body = {
      model: id,
      system: system || undefined,
      tools: tools.length ? tools.map(toolOf) : undefined,
      messages: messagesOf(request, dialect, caches && { cache_control: CACHE }),
      thinking,
      cache_control: caches && goesOn ? CACHE : undefined,
      ...params,
      ...(container && {
        container: isObject(params.container) ? { ...params.container, id: container } : container,
      }),
      output_config: Object.keys(output).length ? output : undefined,
      max_tokens,
      stream: true,
    }
    const interleaves = thinking?.type === 'enabled' && tools.length > 0 && isClaude
    const betas = [headers['anthropic-beta'] ?? [], INTERLEAVING].flat().join()
    return { body, headers: interleaves ? { 'anthropic-beta': betas } : undefined }
  },

  // Thinking blocks are signed, so they go back exactly as they came.
  echo: ({ content }) =>
    assistantMessages(
      asObjects(content).map((block) =>
        block.type === 'tool_use' ? { ...block, input: asObject(block.input) } : block,
      ),
    ),

  restate: (blocks) =>
    assistantMessages(
      blocks.flatMap(({ name, data }): JsonObject[] => {
        if (name === 'text') return [{ type: 'text', text: data.text }]
        if (name !== 'tool.call' || data.server) return []
        return [{ type: 'tool_use', id: data.id, name: data.name, input: asObject(data.input) }]
      }),
    ),

  carry: ({ container }) => (asObject(container).id ? { container: asObject(container).id } : undefined),

  userPart(part) {
    if (typeof part === 'string') return { type: 'text', text: part }
    const { url, data, mediaType } = part
    return data && mediaType ? blockOf({ data, mediaType }) : { type: 'image', source: { type: 'url', url } }
  },

  observations: (results) => [
    {
      role: 'user',
      content: results.map(({ id, text, isError, attachments }) => ({
        type: 'tool_result',
        tool_use_id: id,
        content: attachments?.length ? [{ type: 'text', text }, ...attachments.map(blockOf)] : text,
        is_error: isError || undefined,
      })),
    },
  ],
}

function toolOf(tool: OfferedTool): JsonObject {
  const { name, description, native } = tool
  if (native && !native.input_schema) return native
  return { name, description, ...native, input_schema: objectSchema(tool) }
}

/** The API rejects an empty text block, and a message that has only thinking or whitespace. */
function assistantMessages(blocks: JsonObject[]): JsonObject[] {
  const content = blocks.filter(({ type, text }) => type !== 'text' || text)
  const saysSomething = content.some(({ type, text }) =>
    type === 'text' ? asString(text).trim() : !asString(type).endsWith('thinking'),
  )
  return saysSomething ? [{ role: 'assistant', content }] : []
}

function blockOf({ mediaType, data }: Attachment): JsonObject {
  const type = mediaType.startsWith('image/') ? 'image' : 'document'
  return { type, source: { type: 'base64', media_type: mediaType, data } }
}
