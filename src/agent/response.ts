// Reads a `Response` or a stream that the user's own agent returned.
import { serverSentEvents } from '../providers/server-sent-events.ts'
import { messageOf } from '../util/errors.ts'
import { asObject, asString, type JsonObject, parseJson } from '../util/json.ts'
import { oneLine } from '../util/text.ts'

export interface Received {
  /** Undefined for a stream in a format that we do not know. The model's own reply is then the answer. */
  value?: unknown
  /** In place of `value`, for the AI SDK's UI message stream. */
  uiChunks?: JsonObject[]
}

const EVENT_STREAM = /^\s*(?:data|event|id|retry)?:/
const ONLY_IN_UI_STREAM = /^(?:data-|tool-(?:input|output)-(?:available|error|denied))/

export async function receive(returned: unknown): Promise<Received> {
  if (returned instanceof Response) return fromResponse(returned)
  const source = Object(returned)
  // What `streamText` returns is not iterable itself.
  const stream = typeof source.toUIMessageStream === 'function' ? source.toUIMessageStream() : source
  if (!(Symbol.asyncIterator in stream)) return { value: returned }

  const pieces: unknown[] = []
  for await (const piece of stream) pieces.push(piece)
  const isText = pieces.every((piece) => typeof piece === 'string' || ArrayBuffer.isView(piece))
  return isText ? fromText(await new Blob(pieces as string[]).text()) : fromEvents(pieces)
}

async function fromResponse(response: Response): Promise<Received> {
  const { ok, status, headers } = response
  const text = await response.text()
  if (!ok) throw new Error(`The agent's response has status ${status}: ${oneLine(text, 500) || 'no body'}`)
  const type = headers.get('content-type') ?? ''
  // The second is the format of AI SDK 4.
  if (/ndjson|jsonl/.test(type) || headers.has('x-vercel-ai-data-stream')) return {}
  if (type.includes('json')) return { value: parseJson(text) }
  return fromText(text, headers.has('x-vercel-ai-ui-message-stream'))
}

function fromText(text: string, isUiStream = false): Received {
  if (!EVENT_STREAM.test(text)) return { value: text }
  const events: unknown[] = []
  serverSentEvents.reader(({ data }) => events.push(data)).feed(Buffer.from(`${text}\n\n`))
  return fromEvents(events, isUiStream)
}

function fromEvents(events: unknown[], isUiStream = false): Received {
  const chunks = events.map(asObject).filter(({ type }) => type)
  const failure = chunks.find(({ type }) => type === 'error')
  if (failure) {
    const { errorText, error, message } = failure
    throw new Error(`The agent's stream reported an error: ${messageOf(errorText ?? error ?? message)}`)
  }
  const isUiChunk = ({ type, delta }: JsonObject): boolean =>
    ONLY_IN_UI_STREAM.test(asString(type)) || (type === 'text-delta' && delta !== undefined)
  return isUiStream || chunks.some(isUiChunk) ? { uiChunks: chunks } : {}
}
