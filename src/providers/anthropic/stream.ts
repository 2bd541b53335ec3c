import { asNumber, asObject, asObjects, asString, type JsonObject, textOf } from '../../util/json.ts'
import type { Frame, StreamFormat } from '../api.ts'
import { append, latest, parseArguments } from '../content.ts'

export const anthropicStream: StreamFormat = {
  assemble(events) {
    if (!events.some(({ type }) => type === 'message_stop')) return undefined
    const blocks = new Map<number, JsonObject>()
    for (const { type, index, content_block, delta } of events) {
      if (type === 'content_block_start') blocks.set(asNumber(index), asObject(content_block))
      if (type !== 'content_block_delta') continue
      const { type: _, citation, ...pieces } = asObject(delta)
      const block = append(blocks.get(asNumber(index)) ?? {}, pieces)
      if (citation) block.citations = [...asObjects(block.citations), citation]
    }
    const content = [...blocks.values()].map(({ partial_json, ...block }) =>
      partial_json === undefined ? block : { ...block, input: parseArguments(partial_json) },
    )
    const message = messageIn(events)
    return { ...message, content: [...asObjects(message.content), ...content] }
  },
  partial: (events) => ({ usage: messageIn(events).usage, content: [], stop_reason: '' }),
  deltaOf: ({ delta }) => ({
    thinking: asString(asObject(delta).thinking),
    text: asString(asObject(delta).text),
  }),
  framesOf: anthropicFrames,
}

function messageIn(events: JsonObject[]): JsonObject {
  // llama.cpp sends no message_start when a reply's first token is half a character.
  let message = asObject(events.findLast(({ type }) => type === 'message_start')?.message)
  for (const { type, delta, usage, ...rest } of events) {
    if (type !== 'message_delta') continue
    const container = asObject(delta).container ?? message.container
    const counts = { ...asObject(message.usage), ...latest([asObject(usage)]) }
    message = { ...message, ...rest, ...asObject(delta), container, usage: counts }
  }
  return message
}

export function anthropicFrames(body: JsonObject): Frame[] {
  const { content, stop_reason, stop_sequence = null, stop_details, ...message } = body
  const usage = asObject(message.usage)
  const opening = { ...message, content: [], stop_reason: null, stop_sequence: null }
  const events: JsonObject[] = [
    // Some clients add up the output counts of both events.
    { type: 'message_start', message: { ...opening, usage: { ...usage, output_tokens: 0 } } },
    ...asObjects(content).flatMap((block, index) => {
      const [empty, deltas] = splitBlock(block)
      return [
        { type: 'content_block_start', index, content_block: empty },
        ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
        { type: 'content_block_stop', index },
      ]
    }),
    { type: 'message_delta', delta: { stop_reason, stop_sequence, stop_details }, usage },
    { type: 'message_stop' },
  ]
  return events.map((data) => ({ event: asString(data.type), data }))
}

function splitBlock(block: JsonObject): [empty: JsonObject, deltas: JsonObject[]] {
  if (block.type === 'text') {
    const citations = asObjects(block.citations).map((citation) => ({ type: 'citations_delta', citation }))
    const empty = { ...block, text: '', ...(citations.length && { citations: [] }) }
    return [empty, [...citations, { type: 'text_delta', text: block.text }]]
  }
  if (block.type === 'thinking') {
    const { thinking, signature } = block
    const signed = signature ? [{ type: 'signature_delta', signature }] : []
    return [
      { ...block, thinking: '', signature: signature && '' },
      [{ type: 'thinking_delta', thinking }, ...signed],
    ]
  }
  if (asString(block.type).endsWith('tool_use')) {
    return [{ ...block, input: {} }, [{ type: 'input_json_delta', partial_json: textOf(block.input) }]]
  }
  return [block, []]
}
