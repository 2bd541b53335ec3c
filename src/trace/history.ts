import { textOf } from '../util/json.ts'
import type { EventBody, StoredCall, StoredMessage } from './events.ts'

/** A message with its calls written out. Agents send this text, so rewording it makes their recordings stale. */
export function textWithCalls({ text, toolCalls = [] }: Partial<StoredMessage>): string {
  const calls = toolCalls.map(
    ({ name, input, output }) => `${name}(${textOf(input)}) returned: ${textOf(output)}`,
  )
  return [...calls, text].filter(Boolean).join('\n\n')
}

/** Converts events to a history with one message for each assistant turn. A call with no result is left out. */
export function historyOf(events: EventBody[]): StoredMessage[] {
  const messages: StoredMessage[] = []
  const waiting: ({ id: string } & Omit<StoredCall, 'output'>)[] = []
  for (const { name, data } of events) {
    if (name === 'user') messages.push({ role: 'user', text: data.text })
    if (name === 'tool.call') waiting.push(data)
    if (name !== 'text' && name !== 'tool.result') continue
    if (messages.at(-1)?.role !== 'assistant') messages.push({ role: 'assistant', text: '' })
    const last = messages.at(-1) as StoredMessage
    if (name === 'text') last.text += last.text ? `\n\n${data.text}` : data.text
    else {
      const at = waiting.findIndex((call) => call.id === data.id || call.name === data.id)
      const [call] = at < 0 ? [] : waiting.splice(at, 1)
      last.toolCalls ??= []
      last.toolCalls.push({ name: call?.name ?? 'tool', input: call?.input ?? {}, output: data.output })
    }
  }
  return messages
}
