import { asNumber, asObject, asObjects, asString, isObject, type JsonObject } from '../../util/json.ts'
import type { Assembler, Delta } from '../api.ts'
import { streamFailure } from '../content.ts'
import { addPartialArgument } from './partial-arguments.ts'

export function generateAssembler(onDelta?: (delta: Delta) => void): Assembler {
  const candidates = new Map<number, { fields: JsonObject; parts: JsonObject[] }>()
  let body: JsonObject = {}

  return {
    push({ candidates: pieces, error, ...rest }) {
      if (error) throw streamFailure(error)
      body = { ...body, ...rest }
      for (const { content, groundingMetadata, ...fields } of asObjects(pieces)) {
        const index = asNumber(fields.index)
        const candidate = candidates.get(index) ?? { fields: {}, parts: [] }
        candidates.set(index, candidate)
        candidate.fields = { ...candidate.fields, ...fields }
        if (isObject(groundingMetadata)) addGrounding(candidate.fields, groundingMetadata)
        for (const part of asObjects(asObject(content).parts)) {
          if (!index && part.text)
            onDelta?.({ type: part.thought ? 'thinking' : 'text', text: asString(part.text) })
          addPart(candidate.parts, part)
        }
      }
    },

    partial: () => ({ ...body, candidates: [{}] }),

    finish() {
      const whole = [...candidates]
        .sort(([a], [b]) => a - b)
        .map(([, { fields, parts }]): JsonObject => ({ ...fields, content: { role: 'model', parts } }))
      if (!whole.length) return asObject(body.promptFeedback).blockReason ? body : undefined
      return whole.every(({ finishReason }) => finishReason) ? { ...body, candidates: whole } : undefined
    },
  }
}

/** Each event lists only the sources that are new. */
function addGrounding(candidate: JsonObject, grounding: JsonObject): void {
  const before = asObject(candidate.groundingMetadata)
  const groundingChunks = [...asObjects(before.groundingChunks), ...asObjects(grounding.groundingChunks)]
  candidate.groundingMetadata = { ...before, ...grounding, groundingChunks }
}

function addPart(parts: JsonObject[], part: JsonObject): void {
  const last = parts.at(-1) ?? {}
  if (isObject(part.functionCall)) {
    const { partialArgs, willContinue, ...piece } = part.functionCall
    // Vertex can stream a call's arguments, in parts that have no name.
    const continues = !piece.name && isObject(last.functionCall)
    const call = continues ? asObject(last.functionCall) : piece
    if (continues) Object.assign(last, part, { functionCall: call })
    else parts.push({ ...part, functionCall: call })
    for (const argument of asObjects(partialArgs)) addPartialArgument(call, argument)
  } else if (isText(part) && isText(last) && !last.thoughtSignature && !last.thought === !part.thought) {
    Object.assign(last, part, { text: asString(last.text) + asString(part.text) })
  } else parts.push(part)
}

const isText = ({ text }: JsonObject): boolean => typeof text === 'string'
