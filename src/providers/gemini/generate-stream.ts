import { groupBy } from '../../util/group-by.ts'
import {
  asNumber,
  asObject,
  asObjects,
  asString,
  isObject,
  type Json,
  type JsonObject,
  MAX_DEPTH,
} from '../../util/json.ts'
import type { StreamFormat } from '../api.ts'
import { latest } from '../content.ts'

export const generateStream: StreamFormat = {
  assemble,
  partial: (events) => ({ ...latest(events), candidates: [{}] }),
}

function assemble(events: JsonObject[]): JsonObject | undefined {
  const body = latest(events)
  const groups = groupBy(
    events.flatMap(({ candidates }) => asObjects(candidates)),
    ({ index }) => String(asNumber(index)),
  )
  const candidates = [...groups.values()]
    .map(joinCandidate)
    .sort((a, b) => asNumber(a.index) - asNumber(b.index))
  if (!candidates.length) return asObject(body.promptFeedback).blockReason ? body : undefined
  return candidates.every(({ finishReason }) => finishReason) ? { ...body, candidates } : undefined
}

function joinCandidate(pieces: JsonObject[]): JsonObject {
  const parts: JsonObject[] = []
  for (const { content } of pieces)
    for (const part of asObjects(asObject(content).parts)) addPart(parts, part)
  // Each event lists only the sources that are new.
  const grounding = asObjects(pieces.map(({ groundingMetadata }) => groundingMetadata))
  const groundingChunks = grounding.flatMap((own) => asObjects(own.groundingChunks))
  const groundingMetadata = grounding.length ? { ...latest(grounding), groundingChunks } : undefined
  return { ...latest(pieces), groundingMetadata, content: { role: 'model', parts } }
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

/** A step of a path such as `$.stops[0]['zip code']`. */
const PATH_STEP = /\.([^.[]+)|\[(\d+)\]|\[['"](.*?)['"]\]/g

type Key = string | number

/** Sets one value of a streamed call's arguments. A string comes in pieces, all with the same path. */
function addPartialArgument(call: JsonObject, piece: JsonObject): void {
  const { jsonPath, stringValue, numberValue, boolValue } = piece
  const steps = [...asString(jsonPath).matchAll(PATH_STEP)].slice(0, MAX_DEPTH)
  const path = steps.map(([, name, index, quoted]): Key => name ?? quoted ?? Number(index))
  const update = (before: Json | undefined): Json =>
    typeof stringValue === 'string'
      ? asString(before) + stringValue
      : (numberValue ?? boolValue ?? ('nullValue' in piece ? null : (before ?? null)))
  if (path.length) call.args = updated(call.args, path, update)
}

function updated(value: Json | undefined, [key, ...rest]: Key[], update: (before?: Json) => Json): Json {
  if (key === undefined) return update(value)
  if (typeof key === 'string') {
    const object = isObject(value) ? value : {}
    return { ...object, [key]: updated(Object.hasOwn(object, key) ? object[key] : undefined, rest, update) }
  }
  const list = Array.isArray(value) ? value : []
  list[Math.min(key, list.length)] = updated(list[key], rest, update)
  return list
}
