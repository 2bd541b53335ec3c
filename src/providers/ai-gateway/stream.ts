import { asObject, asObjects, asString, type JsonObject } from '../../util/json.ts'
import type { Assembler, Delta, Frame } from '../api.ts'
import { streamFailure } from '../content.ts'

const PIECE = /^(text|reasoning)-(?:start|delta|end)$/
/** Events that add nothing to the content: a call also comes whole, after the pieces of its input. */
const NO_CONTENT = /^(?:tool-input-\w+|raw|ping)$/

export function partAssembler(onDelta?: (delta: Delta) => void): Assembler {
  const content: JsonObject[] = []
  const open = new Map<string, JsonObject>()
  let body: JsonObject = {}

  function addPiece(type: string, { id, delta, providerMetadata }: JsonObject): void {
    const key = `${type} ${id}`
    const part = open.get(key) ?? { type, text: '' }
    if (!open.has(key)) content.push(part)
    open.set(key, part)
    if (providerMetadata) part.providerMetadata = providerMetadata
    part.text = asString(part.text) + asString(delta)
    if (delta) onDelta?.({ type: type === 'text' ? type : 'thinking', text: asString(delta) })
  }

  return {
    push(event) {
      const { type: _, ...fields } = event
      const type = asString(event.type)
      const partType = PIECE.exec(type)?.[1]
      if (type === 'error') throw streamFailure(event.error)
      if (partType) {
        addPiece(partType, fields)
        // A later part may have the same id.
        if (type.endsWith('-end')) open.delete(`${partType} ${event.id}`)
      } else if (type === 'response-metadata') body.response = { ...asObject(body.response), ...fields }
      else if (type === 'stream-start' || type === 'finish') body = { ...body, ...fields }
      else if (!NO_CONTENT.test(type)) content.push(event)
    },
    finish: () => (body.finishReason ? { ...body, content } : undefined),
  }
}

export function partFrames(body: JsonObject): Frame[] {
  const { content, warnings = [], response, finishReason, usage, providerMetadata } = body
  const { id, modelId, timestamp } = asObject(response)
  const events: JsonObject[] = [
    { type: 'stream-start', warnings },
    { type: 'response-metadata', id, modelId, timestamp },
    ...asObjects([content].flat()).flatMap(splitPart),
    { type: 'finish', finishReason, usage, providerMetadata },
  ]
  return events.map((data) => ({ data }))
}

function splitPart(part: JsonObject, index: number): JsonObject[] {
  const { type, text, providerMetadata } = part
  if (type !== 'text' && type !== 'reasoning') return [part]
  const id = String(index)
  return [
    { type: `${type}-start`, id, providerMetadata },
    { type: `${type}-delta`, id, delta: text },
    { type: `${type}-end`, id },
  ]
}
