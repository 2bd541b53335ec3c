import { TracegateError } from '../../util/errors.ts'
import { asObject, asObjects, type JsonObject, textOf } from '../../util/json.ts'
import type { Attachment } from '../api.ts'
import { clientCalls, replyText } from '../content.ts'
import { type Dialect, type MayTry, messagesOf, type OfferedTool, SCHEMA_REJECTION } from '../dialect.ts'
import type { ResolvedModel } from '../model.ts'
import { objectSchema } from '../object-schema.ts'
import { cachingFor, connectTo, DEFAULT_BASE_URL, dataURL, longNameFix } from './request.ts'
import { openaiResponses } from './responses.ts'

const CANNOT_REASON = /^(?:ft:)?(?:gpt-[34]|chatgpt|gpt-5-chat)/
const LEAST_EFFORTS = ['none', 'minimal', 'low']

export const dialect: Dialect = {
  api: openaiResponses,
  defaultBaseURL: DEFAULT_BASE_URL,
  connect: connectTo('/responses'),

  build(model, request, mayTry) {
    const { system, tools, maxTokens, think, schema } = request
    const caching = cachingFor(model, request, mayTry)
    // Chat Completions' parameter names work too, since renaming them in `params` would make every recording stale.
    const { max_tokens, max_completion_tokens, reasoning_effort, verbosity, ...params } = model.params ?? {}
    const reasoning = {
      ...reasoningFor(model, think, mayTry),
      ...(reasoning_effort ? { effort: reasoning_effort } : {}),
      ...asObject(params.reasoning),
    }
    const text = {
      ...(verbosity ? { verbosity } : {}),
      ...asObject(params.text),
      ...(schema &&
        mayTry('schema', SCHEMA_REJECTION) && {
          format: { type: 'json_schema', name: 'reply', strict: true, schema },
        }),
    }
    // With `store: false`, reasoning reaches the next turn only as encrypted content.
    const keepsReasoning =
      think && !CANNOT_REASON.test(model.id) && mayTry('encrypted', /encrypted.content.*support|\binclude\b/i)
    const include = [params.include ?? [], keepsReasoning ? 'reasoning.encrypted_content' : []].flat()
    const body = {
      model: model.id,
      instructions: system || undefined,
      input: messagesOf(request, dialect, caching.mark),
      tools: tools.length ? tools.map(toolOf) : undefined,
      store: false,
      prompt_cache_options: caching.options,
      ...params,
      include: include.length ? [...new Set(include)] : undefined,
      reasoning: Object.keys(reasoning).length ? reasoning : undefined,
      text: Object.keys(text).length ? text : undefined,
      max_output_tokens: maxTokens ?? params.max_output_tokens ?? max_completion_tokens ?? max_tokens,
      stream: true,
    }
    return { body }
  },

  // The API refuses reasoning that no other item follows.
  echo({ output }) {
    const items = asObjects(output)
    return items.slice(0, items.findLastIndex(({ type }) => type !== 'reasoning') + 1)
  },

  restate: (blocks) => [
    ...(replyText(blocks) ? [{ role: 'assistant', content: replyText(blocks) }] : []),
    ...clientCalls(blocks).map(({ id, name, input }) => ({
      type: 'function_call',
      call_id: id,
      name,
      arguments: textOf(input),
    })),
  ],

  userPart: (part) =>
    typeof part === 'string'
      ? { type: 'input_text', text: part }
      : { type: 'input_image', image_url: part.url, detail: 'auto' },

  observations: (results) =>
    results.map(({ id, text, attachments }) => ({
      type: 'function_call_output',
      call_id: id,
      output: attachments?.length ? [{ type: 'input_text', text }, ...attachments.map(partOf)] : text,
    })),

  fixFor: longNameFix,
}

function reasoningFor({ id, thinking }: ResolvedModel, think: boolean, mayTry: MayTry): object {
  if (typeof thinking === 'object') return thinking
  if (typeof thinking === 'number') {
    throw new TracegateError(
      'config',
      `"${id}" has a token budget for "thinking", which OpenAI Responses does not support. Use thinking: { effort: 'low', summary: 'auto' }, or another effort.`,
    )
  }
  if (thinking) return { summary: 'auto' }
  if (CANNOT_REASON.test(id)) return {}
  if (thinking === false) {
    // The efforts that a model accepts change with every release, so each is tried in turn.
    const effort = LEAST_EFFORTS.find((least) => mayTry(least, new RegExp(`effort|'${least}'`)))
    return effort ? { effort } : {}
  }
  // An organization that OpenAI has not verified gets no summaries.
  const rejection = /reasoning.summar|(?:parameter|argument|field|support).{0,20}reasoning(?!.effort)/i
  return think && mayTry('summary', rejection) ? { summary: 'auto' } : {}
}

function toolOf(tool: OfferedTool): JsonObject {
  const { name, description, schema, native } = tool
  // The provider's own tools have a type and no name.
  if (!schema) return { ...native, name: undefined }
  // Strict is the default here, and would make every optional field required.
  return { type: 'function', name, description, parameters: objectSchema(tool), strict: false }
}

function partOf(attachment: Attachment): JsonObject {
  return attachment.mediaType.startsWith('image/')
    ? { type: 'input_image', image_url: dataURL(attachment) }
    : { type: 'input_file', filename: 'result.pdf', file_data: dataURL(attachment) }
}
