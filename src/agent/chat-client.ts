// Acts like the AI SDK's `useChat`: keeps the messages that a route expects, and answers approval requests.
import { randomUUID } from 'node:crypto'
import type { UIMessage, UIMessageChunk } from 'ai'
import { TracegateError } from '../util/errors.ts'
import type { JsonObject } from '../util/json.ts'
import type { Message } from './message.ts'
import { receive } from './response.ts'
import type { Approve } from './task.ts'
import type { Unchecked } from './tool.ts'

/** A message as the AI SDK's `useChat` sends it. */
export interface UiMessage {
  id: string
  role: 'user' | 'assistant'
  parts: Unchecked[]
}

export interface Answer {
  value?: unknown
  /** A tool call still waits for the user. */
  waits?: boolean
}

/** Each round costs money, and a model that was denied may keep asking forever. */
const MOST_APPROVAL_ROUNDS = 10
const WAITING = ['approval-requested', 'input-available']

export class ChatClient {
  readonly #messages: UiMessage[] = []
  readonly #approve: Approve | undefined

  constructor(approve: Approve | undefined) {
    this.#approve = approve
  }

  /** Calls `send` and reads its result. Repeats after each round of approvals. */
  async ask(conversation: Message[], send: (messages: UiMessage[]) => unknown): Promise<Answer> {
    const messages = this.#messages
    messages.push(...conversation.slice(messages.length).map(uiMessageOf))
    let reply: UiMessage | undefined
    for (let round = 0; ; round++) {
      const { value, uiChunks } = await receive(await send([...messages]))
      if (!uiChunks) return { value }
      reply = await assemble(uiChunks, reply)
      messages[conversation.length] = reply

      const { parts } = reply
      if (parts.some(({ state }) => state === 'approval-responded')) {
        throw new TracegateError(
          'config',
          'The agent did not act on "approve". Pass "uiMessages" to your agent: the approval is in the last message.',
        )
      }
      const waiting = parts.filter(({ state }) => WAITING.includes(state))
      const canAnswer = this.#approve !== undefined && waiting.every(({ approval }) => approval)
      if (!waiting.length || !canAnswer || round === MOST_APPROVAL_ROUNDS) {
        const texts = parts.filter(({ type, text }) => type === 'text' && text.trim())
        return { value: texts.map(({ text }) => text).join('\n\n'), waits: waiting.length > 0 }
      }
      for (const part of waiting) {
        const call = { name: part.toolName ?? part.type.slice('tool-'.length), input: part.input }
        const approved = typeof this.#approve === 'function' ? await this.#approve(call) : this.#approve
        part.state = 'approval-responded'
        part.approval = { ...part.approval, approved: Boolean(approved) }
      }
    }
  }
}

function uiMessageOf({ role, text, parts = text ? [text] : [], toolCalls = [] }: Message): UiMessage {
  const calls = toolCalls.flatMap(({ id, name, input, output }) => [
    { type: `tool-${name}`, toolCallId: id, state: 'output-available', input, output },
    { type: 'step-start' },
  ])
  const said = parts.map((part) =>
    typeof part === 'string'
      ? { type: 'text', text: part }
      : { type: 'file', url: part.url, mediaType: part.mediaType ?? 'image/*' },
  )
  return { id: randomUUID(), role, parts: [...calls, ...said] }
}

/** `resumed` is the message that stopped for an approval, which these chunks continue. */
async function assemble(chunks: JsonObject[], resumed: UiMessage | undefined): Promise<UiMessage> {
  const { readUIMessageStream } = await import('ai').catch(() => {
    throw new TracegateError(
      'config',
      'The agent returned an AI SDK stream, and tracegate cannot load "ai" to read it. Install "ai" beside tracegate.',
    )
  })
  const stream = new ReadableStream<UIMessageChunk>({
    start(controller) {
      // A new id would make the SDK start a new message.
      for (const chunk of chunks)
        if (!resumed || chunk.type !== 'start') controller.enqueue(chunk as UIMessageChunk)
      controller.close()
    },
  })
  let message: UIMessage = resumed ?? { id: randomUUID(), role: 'assistant', parts: [] }
  for await (const latest of readUIMessageStream({ stream, message, terminateOnError: true }))
    message = latest
  return message as UiMessage
}
