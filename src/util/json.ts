import { TracegateError } from './errors.ts'
import { roundsIntegers, withQuotedIntegers } from './long-integers.ts'

export { roundsIntegers }

export type Json = null | boolean | number | string | Json[] | JsonObject
export type JsonObject = { [key: string]: Json | undefined }

export const MAX_DEPTH = 200

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value)
}

// Foreign data is read through these, so that a wrong shape reads as absent instead of crashing.
export const asObject = (value: unknown): JsonObject => (isObject(value) ? value : {})
export const asObjects = (value: unknown): JsonObject[] =>
  Array.isArray(value) ? value.filter(isObject) : []
export const asString = (value: unknown): string => (typeof value === 'string' ? value : '')
export const asNumber = (value: unknown): number => (typeof value === 'number' ? value : 0)

/** `JSON.parse`, except that an integer which a number would round becomes a string of its digits. */
export function parseJson(text: string): Json {
  const value = JSON.parse(text)
  return roundsIntegers(text) ? JSON.parse(withQuotedIntegers(text)) : value
}

export function tryParseJson(text: string): Json | undefined {
  try {
    return parseJson(text)
  } catch {
    return undefined
  }
}

/** Refuses data deep enough to overflow the stack of whatever walks it next. */
export function checkDepth(value: unknown, where: string, depth = 0): void {
  if (typeof value !== 'object' || value === null) return
  if (depth >= MAX_DEPTH) throw tooDeep(where)
  for (const child of Object.values(value)) checkDepth(child, where, depth + 1)
}

function tooDeep(where: string): TracegateError {
  return new TracegateError('input', `${where} is nested more than ${MAX_DEPTH} levels deep. Flatten it.`)
}

/** Any value as JSON. What JSON cannot hold is converted or named, never dropped in silence. */
export function toJson(value: unknown, parents: object[] = []): Json {
  if (typeof value === 'string') return value.toWellFormed()
  if (typeof value === 'boolean') return value
  if (typeof value === 'number') return Number.isFinite(value) ? value : String(value)
  if (value === undefined || value === null) return null
  if (typeof value === 'function') return '[function]'
  if (typeof value !== 'object' || value instanceof RegExp) return String(value)
  if (parents.includes(value)) return '[circular]'
  if (parents.length >= MAX_DEPTH) throw tooDeep('A value')
  if (ArrayBuffer.isView(value) || value instanceof ArrayBuffer)
    return `[binary data, ${value.byteLength} bytes]`
  if (value instanceof Error) return { error: value.message }

  const path = [...parents, value]
  const convert = (child: unknown): Json => toJson(child, path)
  if ('toJSON' in value && typeof value.toJSON === 'function') return convert(value.toJSON())
  if (Array.isArray(value) || value instanceof Set) return Array.from(value, convert)
  const entries = value instanceof Map ? [...value] : Object.entries(value)
  return Object.fromEntries(
    entries.filter(([, child]) => child !== undefined).map(([key, child]) => [String(key), convert(child)]),
  )
}

/** A copy with every string, and every key, passed through `change`. */
export function mapStrings<T>(value: T, change: (text: string) => string): T {
  if (typeof value === 'string') return change(value) as T
  if (Array.isArray(value)) return value.map((item) => mapStrings(item, change)) as T
  if (!isObject(value)) return value
  return Object.fromEntries(
    Object.entries(value).map(([key, child]) => [change(key), mapStrings(child, change)]),
  ) as T
}

/** JSON with sorted keys: equal for values that differ only in key order. */
export function canonicalJson(value: unknown, indent?: number): string {
  const sortKeys = (_: string, child: unknown): unknown =>
    isObject(child) ? Object.fromEntries(Object.entries(child).sort(([a], [b]) => (a < b ? -1 : 1))) : child
  return JSON.stringify(value, sortKeys, indent) ?? 'null'
}

/** A value as a model reads it: text as it is, anything else as JSON. */
export function textOf(value: unknown): string {
  return typeof value === 'string' ? value : (JSON.stringify(value) ?? '')
}

export function mapValues<From, To>(
  record: Readonly<Record<string, From>>,
  map: (value: From, name: string) => To,
): Record<string, To> {
  return Object.fromEntries(Object.entries(record).map(([name, value]) => [name, map(value, name)]))
}
