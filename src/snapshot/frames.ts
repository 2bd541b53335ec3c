import type { Frame } from '../providers/api.ts'
import type { Redactor } from '../trace/redact.ts'
import { addTo } from '../util/group-by.ts'
import { asNumber, asObject, asObjects, isObject, type Json, type JsonObject } from '../util/json.ts'

// A stream is stored event by event, whatever its provider. Consecutive events of the same shape are merged: shared
// fields are written once, and differing ones are listed.

const TIMES = '$times'
const PIECES = '$piecesOf'
const VALUES = '$valuesOf'
const COUNT = '$countingFrom'

/** Fields that identify an event's kind or target. Events that differ in them are not joined. */
const NAMES_KIND = /^(?:event|type|object|role)$|index$/i
const IS_NO_TEXT = /^(?:event|type|object|role|status)$|(?:id|_at)$/i

export function packFrames(frames: Frame[]): Json[] {
  const runs: { shape: string; frames: Frame[] }[] = []
  for (const frame of frames) {
    const shape = JSON.stringify(frame, (key, value) =>
      typeof value === 'object' || value === undefined || NAMES_KIND.test(key) ? value : typeof value,
    )
    const run = runs.at(-1)
    if (run?.shape === shape && isObject(frame.data)) run.frames.push(frame)
    else runs.push({ shape, frames: [frame] })
  }
  return runs.map(({ frames }) => {
    const joined = asObject(join(frames))
    return frames.length > 1 ? { [TIMES]: frames.length, ...joined } : joined
  })
}

function join(values: (Json | undefined)[]): Json | undefined {
  const [first] = values
  const across = (key: string | number): Json | undefined =>
    join(values.map((value) => (value as JsonObject)[key]))
  if (Array.isArray(first)) return first.map((_, index) => across(index) ?? null)
  if (isObject(first)) return Object.fromEntries(Object.keys(first).map((key) => [key, across(key)]))
  if (values.every((value) => value === first)) return first
  if (typeof first === 'string')
    return { [PIECES]: values.join(''), lengths: values.map((value) => String(value).length) }
  const counts = values.every((value, index) => value === asNumber(first) + index)
  return counts ? { [COUNT]: first } : { [VALUES]: values as Json[] }
}

export function unpackFrames(packed: Json | undefined): Frame[] {
  return asObjects(packed).flatMap(({ [TIMES]: times, ...frame }) =>
    times ? split(frame, asNumber(times)) : [frame],
  ) as Frame[]
}

function split(value: Json | undefined, times: number): (Json | undefined)[] {
  const each = <T>(make: (index: number) => T): T[] =>
    Array.from({ length: times }, (_, index) => make(index))
  if (Array.isArray(value)) {
    const columns = value.map((item) => split(item, times))
    return each((index) => columns.map((column) => column[index] ?? null))
  }
  if (!isObject(value)) return each(() => value)
  if (Array.isArray(value[VALUES])) return value[VALUES]
  if (COUNT in value) return each((index) => asNumber(value[COUNT]) + index)
  if (typeof value[PIECES] === 'string')
    return cut(value[PIECES], Array.isArray(value.lengths) ? value.lengths.map(asNumber) : each(() => 0))
  const columns = Object.entries(value).map(([key, child]) => [key, split(child, times)] as const)
  return each((index) => Object.fromEntries(columns.map(([key, column]) => [key, column[index]])))
}

function cut(text: string, lengths: number[]): string[] {
  // The lengths do not fit if a secret was redacted after joining. The text stays whole, so no placeholder is split.
  if (lengths.reduce((sum, length) => sum + length, 0) !== text.length)
    return lengths.map((_, index) => (index ? '' : text))
  let end = 0
  return lengths.map((length) => {
    end += length
    return text.slice(end - length, end)
  })
}

/** One text that a stream spreads over its events. */
export interface StreamedText {
  pieces: string[]
  replace(pieces: string[]): void
}

/** The texts of a stream. Replacing one changes `frames`, which may be packed. */
export function streamedTexts(frames: Frame[]): StreamedText[] {
  const texts = new Map<string, [owner: JsonObject, key: string][]>()
  function collect(owner: JsonObject, path: string): void {
    const indexes = Object.entries(owner).filter(([key]) => /index$/i.test(key))
    for (const [key, value] of Object.entries(owner)) {
      const place = key === PIECES ? path : `${path}/${indexes}/${key}`
      if (typeof value === 'object' && value) collect(value as JsonObject, place)
      else if (typeof value === 'string' && !IS_NO_TEXT.test(key)) addTo(texts, place, [owner, key])
    }
  }
  for (const frame of frames) collect(frame, '')

  return [...texts.values()].flatMap((places) => {
    const pieces = places.map(([owner, key]) => String(owner[key]))
    // A value that every event repeats, such as the model's id, is not streamed text.
    if (pieces.every((piece) => piece === pieces[0])) return []
    const replace = (changed: string[]): void => {
      for (const [index, [owner, key]] of places.entries()) owner[key] = changed[index]
    }
    return { pieces, replace }
  })
}

/** Redacts a stream, including secrets that span several events. */
export function redactFrames(frames: Frame[], redactor: Redactor): Frame[] {
  const copy = structuredClone(frames)
  for (const { pieces, replace } of streamedTexts(copy)) replace(redactor.pieces(pieces))
  return redactor.value(copy)
}
