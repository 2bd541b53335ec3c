import { asObject, asObjects, asString, type JsonObject } from '../../util/json.ts'
import type { Frame } from '../api.ts'
import { append } from '../content.ts'

const PIECE = /^(text|reasoning)-(start|delta|end)$/
/** Events to skip. The pieces of a tool's input are not needed, because the whole call follows them. */
const NO_CONTENT = /^(?:tool-input-\w+|raw|ping)$/

export function assembleParts(events: JsonObject[]): JsonObject | undefined {
  const content: JsonObject[] = []
  const open = new Map<string, JsonObject>()
  const body: JsonObject = {}
  for (const event of events) {
    const { type, ...fields } = event
    const [, kind, moment] = PIECE.exec(asString(type)) ?? []
    if (kind) {
      const key = `${kind} ${event.id}`
      const part = append(open.get(key) ?? { type: kind }, { text: asString(event.delta) })
      if (!open.has(key)) content.push(part)
      part.providerMetadata = event.providerMetadata ?? part.providerMetadata
      open.set(key, part)
      // A later part may have the same id.
      if (moment === 'end') open.delete(key)
    } else if (type === 'response-metadata') body.response = { ...asObject(body.response), ...fields }
    else if (type === 'stream-start' || type === 'finish') Object.assign(body, fields)
    else if (!NO_CONTENT.test(asString(type))) content.push(event)
  }
  return body.finishReason ? { ...body, content } : undefined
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
