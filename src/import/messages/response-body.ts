import { languageModel } from '../../providers/ai-gateway/language-model.ts'
import { anthropicMessages } from '../../providers/anthropic/messages.ts'
import type { Api } from '../../providers/api.ts'
import { converse } from '../../providers/bedrock/converse.ts'
import { generateContent } from '../../providers/gemini/generate.ts'
import { field } from '../../providers/gemini/request.ts'
import { chat as ollamaChat } from '../../providers/ollama/chat.ts'
import { openaiChat } from '../../providers/openai/chat.ts'
import { openaiResponses } from '../../providers/openai/responses.ts'
import { replyReader } from '../../providers/reply-reader.ts'
import type { DataOf } from '../../trace/events.ts'
import { TracegateError } from '../../util/errors.ts'
import { asObject, asObjects, isObject, type Json, type JsonObject } from '../../util/json.ts'

export interface ResponseBody {
  messages: Json[]
  /** The model, the usage and the stop reason. */
  response?: DataOf<'model.response'>
}

type MessagesOf = (body: JsonObject) => Json[] | undefined

/** Reads only the first choice, since the others are alternatives to it. */
const firstOf = (choices: Json | undefined, read: (choice: JsonObject) => Json): Json[] | undefined => {
  const [first] = asObjects([choices].flat(2))
  return first && [read(first)]
}
const fromModel = (message: Json | undefined): JsonObject => ({ role: 'assistant', ...asObject(message) })
const choice = (given: JsonObject): Json =>
  isObject(given.message) ? fromModel(given.message) : { role: 'assistant', ...given, content: given.text }
/** Gemini leaves out the content, or its parts, when it stops a reply. */
const candidate = (given: JsonObject): Json => ({
  ...(field(given, 'finishReason') !== 'STOP' && field(given, 'finishReason') && { parts: [] }),
  ...asObject(given.content),
  role: 'model',
})
const withStop =
  (name: string): MessagesOf =>
  (body) =>
    Array.isArray(body.content) && body[name] ? [fromModel({ content: body.content })] : undefined

const BODIES: [MessagesOf, Api?][] = [
  [({ choices }) => firstOf(choices, choice), openaiChat],
  [({ candidates }) => firstOf(candidates, candidate), generateContent],
  [withStop('stop_reason'), anthropicMessages],
  [withStop('finishReason'), languageModel],
  [
    ({ output }) => (isObject(asObject(output).message) ? [fromModel(asObject(output).message)] : undefined),
    converse,
  ],
  [
    ({ output }) =>
      Array.isArray(output) && output.every((item) => asObject(item).type ?? asObject(item).role)
        ? output
        : undefined,
    openaiResponses,
  ],
  [({ message }) => (asObject(message).role === 'assistant' ? [fromModel(message)] : undefined), ollamaChat],
  // LangChain's result of a model call.
  [
    ({ generations }) =>
      firstOf(generations, (given) => (isObject(given.message) ? given.message : choice(given))),
  ],
]

/** The messages, model and usage in a provider's response body. Undefined for any other object. */
export function openResponse(body: JsonObject): ResponseBody | undefined {
  for (const [messagesOf, api] of BODIES) {
    const messages = messagesOf(body)
    if (!messages) continue
    const { blocks, ...response } = api?.readReply(body) ?? { blocks: undefined }
    return { messages, response: blocks && response }
  }
  return undefined
}

/** Assembles a stream of server-sent events into a body. Undefined if the stream is unknown or incomplete. */
export function assembled(stream: string): JsonObject | undefined {
  for (const api of [anthropicMessages, openaiResponses, openaiChat, generateContent]) {
    const reader = replyReader(api, 'text/event-stream')
    try {
      reader.feed(Buffer.from(stream))
      return reader.end().body
    } catch (error) {
      if (!(error instanceof TracegateError)) throw error
    }
  }
  return undefined
}
