import type { ConversationFormat } from '../providers/api.ts'
import { messagesOf } from '../providers/content.ts'
import type { DataOf, EventBody } from '../trace/events.ts'
import { asObject, type JsonObject, tryParseJson } from '../util/json.ts'

/** A request to a chat API that the user's own code made during a run. */
export interface SentRequest {
  format: ConversationFormat
  request: JsonObject
  /** `tool` is a tool of the built-in loop. The tools of the user's own agent cannot be told from the agent. */
  role: 'agent' | 'tool'
  /** What the user has said in this run so far. */
  inputs: string[]
}

/** Each request repeats the conversation so far. This picks out what the trace does not hold yet. */
export class Conversations {
  readonly #counts = new Map<string, number>()
  readonly #callIds = new Set<string>()
  #isFirst = true

  /** Returns the function to call if a reply comes. It gives the events that the call adds to the trace. */
  sent({
    format,
    request,
  }: SentRequest): (response: DataOf<'model.response'>, blocks: EventBody[]) => EventBody[] {
    return (response, blocks) => {
      const events = this.#newEvents(format, request)
      this.#noteReply(blocks)
      return [...events, { name: 'model.response', data: response }, ...blocks]
    }
  }

  #newEvents(format: ConversationFormat, request: JsonObject): EventBody[] {
    const counts = new Map<string, number>()
    // When the server keeps the history, a request holds only what is new, so a user's second "yes" is no repeat.
    const isContinuation = Boolean(
      request.previous_response_id ?? request.conversation ?? asObject(request.thread).previous_message_id,
    )
    const isNew = ({ name, data }: EventBody): boolean => {
      const key = name === 'tool.result' ? `${name} ${data.id}` : `${name} ${JSON.stringify(data)}`
      const count = (counts.get(key) ?? 0) + 1
      counts.set(key, count)
      if (count <= (this.#counts.get(key) ?? 0)) return isContinuation && name === 'user'
      this.#counts.set(key, count)
      return true
    }

    const events = format.readHead(request).filter(isNew)
    if (this.#isFirst && !events.some(({ name }) => name === 'tools'))
      events.push({ name: 'tools', data: { tools: [] } })
    for (const message of messagesOf(format, request)) {
      const read = format.readMessage(message)
      if (!format.isFromModel(message)) events.push(...read.filter(isNew).map(withParsedOutput))
      else if (
        this.#isFirst ||
        read.some((event) => event.name === 'tool.call' && !this.#callIds.has(event.data.id))
      ) {
        // History that the agent brought along, or a call that it made up itself. It cost nothing in this run.
        events.push({ name: 'model.response', data: { usd: 0 } }, ...read)
        this.#noteReply(read)
      }
    }
    this.#isFirst = false
    return events
  }

  #noteReply(blocks: EventBody[]): void {
    for (const block of blocks) if (block.name === 'tool.call') this.#callIds.add(block.data.id)
  }
}

/** A tool's object reaches the wire as JSON text. Where nothing is lost, it becomes the object again. */
function withParsedOutput(event: EventBody): EventBody {
  if (event.name !== 'tool.result' || typeof event.data.output !== 'string') return event
  const parsed = tryParseJson(event.data.output)
  const isLossless = typeof parsed === 'object' && JSON.stringify(parsed) === event.data.output
  return isLossless ? { name: 'tool.result', data: { ...event.data, output: parsed } } : event
}
