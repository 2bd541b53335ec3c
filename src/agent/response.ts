// Reads a `Response` or a stream that the user's own agent returned.
import { serverSentEvents } from '../providers/server-sent-events.ts'
import { asObject, asString, type JsonObject, parseJson, textOf, tryParseJson } from '../util/json.ts'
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
  if (/ndjson|jsonl/.test(type)) return fromEvents(text.split('\n').map((line) => tryParseJson(line)))
  // The format of AI SDK 4, in which the code 3 is an error.
  if (headers.has('x-vercel-ai-data-stream'))
    return fromEvents(Array.from(text.matchAll(/^3:(.*)/gm), ([, error]) => ({ type: 'error', error })))
  if (type.includes('json')) return { value: parseJson(text) }
  return fromText(text, headers.has('x-vercel-ai-ui-message-stream'))
}

function fromText(text: string, isUiStream = false): Received {
  if (!EVENT_STREAM.test(text)) return { value: text }
  const events: unknown[] = []
  serverSentEvents
    .reader(({ event, data }) => events.push(event === 'error' ? { type: 'error', error: data } : data))
    .feed(Buffer.from(`${text}\n\n`))
  return fromEvents(events, isUiStream)
}

function fromEvents(events: unknown[], isUiStream = false): Received {
  const objects = events.map(asObject)
  const failure = objects.find(({ type, error }) => (type ? type === 'error' : error))
  if (failure) {
    const { errorText, error, message } = failure
    const cause = errorText ?? error ?? message
    throw new Error(`The agent's stream reported an error: ${textOf(asObject(cause).message ?? cause)}`)
  }
  const chunks = objects.filter(({ type }) => type)
  const isUiChunk = ({ type, delta }: JsonObject): boolean =>
    ONLY_IN_UI_STREAM.test(asString(type)) || (type === 'text-delta' && delta !== undefined)
  return isUiStream || chunks.some(isUiChunk) ? { uiChunks: chunks } : {}
}
