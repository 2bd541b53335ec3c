import { asNumber, asObject, asObjects, asString, type JsonObject, textOf } from '../../util/json.ts'
import type { Assembler, Delta, Frame } from '../api.ts'
import { parseArguments, streamFailure } from '../content.ts'

export function anthropicAssembler(onDelta?: (delta: Delta) => void): Assembler {
  const blocks = new Map<number, JsonObject>()
  const partialInputs = new Map<JsonObject, string>()
  // llama.cpp sends no message_start when a reply's first token is half a character.
  let message: JsonObject = {}
  let stopped = false

  function applyDelta(block: JsonObject, delta: JsonObject): void {
    if (delta.type === 'input_json_delta') {
      partialInputs.set(block, (partialInputs.get(block) ?? '') + asString(delta.partial_json))
    } else if (delta.type === 'citations_delta') {
      block.citations = [...asObjects(block.citations), asObject(delta.citation)]
    } else {
      // Text, thinking, signatures and compaction all extend the block's field of the same name.
      for (const [field, piece] of Object.entries(delta)) {
        if (field === 'type' || typeof piece !== 'string') continue
        block[field] = asString(block[field]) + piece
        if (field === 'text' || field === 'thinking') onDelta?.({ type: field, text: piece })
      }
    }
  }

  return {
    push({ type, index, ...event }) {
      if (type === 'error') throw streamFailure(event.error)
      if (type === 'message_start') message = asObject(event.message)
      else if (type === 'message_stop') stopped = true
      else if (type === 'content_block_start') blocks.set(asNumber(index), asObject(event.content_block))
      else if (type === 'content_block_delta')
        applyDelta(blocks.get(asNumber(index)) ?? {}, asObject(event.delta))
      else if (type === 'message_delta') {
        const { delta, usage, ...rest } = event
        const counts = Object.entries(asObject(usage)).filter(([, count]) => count !== null)
        message = {
          ...message,
          ...rest,
          ...asObject(delta),
          container: asObject(delta).container ?? message.container,
          usage: { ...asObject(message.usage), ...Object.fromEntries(counts) },
        }
      }
    },
    partial: () => ({ usage: message.usage, content: [], stop_reason: '' }),
    finish() {
      if (!stopped) return undefined
      for (const [block, json] of partialInputs) block.input = parseArguments(json)
      return { ...message, content: [...asObjects(message.content), ...blocks.values()] }
    },
  }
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
