import type { EventBody } from '../../trace/events.ts'
import { asObject, asString, isObject, type Json, type JsonObject } from '../../util/json.ts'
import type { ConversationFormat } from '../api.ts'
import { inCallOrder } from '../call-order.ts'
import { textEvent } from '../content.ts'
import { callEvent, joinTexts, resultEvent, thinkingEvent, toolsEvent } from '../replies.ts'
import { field, listOf } from './request.ts'
import { readTools } from './tools.ts'

const CODE_TOOL = 'code_execution'
const RESULT_KEYS = ['functionResponse', 'function_response']
const KEYS_WITH_IDS = ['functionCall', 'function_call', ...RESULT_KEYS]

/**
 * A call's id is always its name. Some models give no id, and a client may then make one up; others give one,
 * and a client may leave it out of the result.
 */
export const contents: ConversationFormat = {
  messagesField: 'contents',

  readHead(request) {
    const instruction = field(request, 'systemInstruction')
    const texts = listOf(asObject(instruction).parts).map(({ text }) => asString(text))
    return [
      ...textEvent('prompt', asString(instruction) || texts.join('\n')),
      ...toolsEvent(readTools(request.tools)),
    ]
  },

  readMessage({ role, parts }) {
    const list = listOf(parts)
    const events = list.flatMap((part) => readPart(part, role === 'model' ? 'text' : 'user'))
    // Unless summaries were requested, a signature is the only sign that the model was thinking.
    const isHidden =
      list.some((part) => field(part, 'thoughtSignature')) && !events.some(({ name }) => name === 'thinking')
    return joinTexts(isHidden ? [thinkingEvent(''), ...events] : events)
  },

  isFromModel: ({ role }) => role === 'model',
  resultIdOf: (part) => asString(asObject(field(part, 'functionResponse')).name) || undefined,

  withResult(part, { text, isError }) {
    const key = RESULT_KEYS.find((name) => name in part) ?? 'functionResponse'
    const { parts, ...result } = asObject(part[key])
    return { ...part, [key]: { ...result, response: isError ? { error: text } : { output: text } } }
  },
}

function readPart(part: JsonObject, speaker: 'text' | 'user'): EventBody[] {
  if (typeof part.text === 'string') return textEvent(part.thought ? 'thinking' : speaker, part.text)
  const call = field(part, 'functionCall')
  if (isObject(call)) return [callEvent(asString(call.name), asString(call.name), call.args)]
  const result = field(part, 'functionResponse')
  if (isObject(result)) return [readResult(result)]
  const file = field(part, 'inlineData') ?? field(part, 'fileData')
  if (!isObject(file)) return readHostedPart(part)
  return part.thought ? [] : textEvent(speaker, `[${asString(field(file, 'mimeType')) || 'file'}]`)
}

/** Unwraps a tool's result. Gemini requires an object, so Google wraps it in `output` and the AI SDK in `content`. */
function readResult({ name, response }: JsonObject): EventBody {
  const { output, content, error } = asObject(response)
  const keys = Object.keys(asObject(response)).sort().join()
  if (keys === 'output') return resultEvent(asString(name), output)
  if (keys === 'content,name') return resultEvent(asString(name), content)
  if (keys === 'error' && error) return resultEvent(asString(name), error, true)
  return resultEvent(asString(name), response)
}

function readHostedPart(part: JsonObject): EventBody[] {
  const code = field(part, 'executableCode')
  if (isObject(code))
    return [callEvent(CODE_TOOL, CODE_TOOL, { language: code.language, code: code.code }, true)]
  const run = field(part, 'codeExecutionResult')
  if (isObject(run)) return [resultEvent(CODE_TOOL, run.output ?? '', run.outcome !== 'OUTCOME_OK')]
  const call = field(part, 'toolCall')
  if (isObject(call)) return [callEvent(hostedName(call), hostedName(call), call.args, true)]
  const result = field(part, 'toolResponse')
  return isObject(result) ? [resultEvent(hostedName(result), result.response)] : []
}

/** `GOOGLE_SEARCH_WEB` is a use of the tool `google_search`. */
const hostedName = (use: JsonObject): string =>
  asString(field(use, 'toolType'))
    .toLowerCase()
    .replace(/_(?:web|image)$/, '')

/** Removes call ids. The AI SDK gives a random id to a call that has none, and a replay would not repeat it. */
export function withoutCallIds(messages: Json | undefined): JsonObject[] {
  let callIds: (Json | undefined)[] = []
  return listOf(messages).map((message) => {
    const parts = listOf(message.parts)
    if (message.role === 'model') callIds = parts.map((part) => asObject(field(part, 'functionCall')).id)
    const ordered = inCallOrder(parts, callIds, (part) => asObject(field(part, 'functionResponse')).id)
    return { ...message, parts: ordered.map(withoutId) }
  })
}

function withoutId(part: JsonObject): JsonObject {
  const key = KEYS_WITH_IDS.find((name) => isObject(part[name]))
  if (!key) return part
  const { id, ...rest } = asObject(part[key])
  return { ...part, [key]: rest }
}
