import { TracegateError } from './errors.ts'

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

export function tryParseJson(text: string): Json | undefined {
  try {
    return JSON.parse(text)
  } catch {
    return undefined
  }
}

/** Every integer with fewer digits fits a number. */
const LONG_DIGITS = /\d{16}/
const ESCAPE_QUOTE_OR_NUMBER = /\\.|"|-?\d[\d.eE+-]*/g
const LONG_INTEGER = /^-?\d{16,}$/

/** Whether `JSON.parse` would lose digits of an integer in this JSON. */
export function roundsIntegers(text: string): boolean {
  return !roundedIntegers(text).next().done
}

function* roundedIntegers(text: string): Generator<{ digits: string; index: number }> {
  if (!LONG_DIGITS.test(text)) return
  let isInString = false
  for (const { 0: token, index } of text.matchAll(ESCAPE_QUOTE_OR_NUMBER)) {
    if (token === '"') isInString = !isInString
    else if (!isInString && isRounded(token)) yield { digits: token, index }
  }
}

/** An integer that is written back with the same digits is not rounded, even if it is past 2^53. */
function isRounded(token: string): boolean {
  if (!LONG_INTEGER.test(token)) return false
  const kept = Number(token)
    .toExponential()
    .replace(/\.|e.*/g, '')
  return kept !== token.slice(0, kept.length) || /[^0]/.test(token.slice(kept.length))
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

  const convert = (child: unknown): Json => toJson(child, [...parents, value])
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
