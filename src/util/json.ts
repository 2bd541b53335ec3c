import { createRequire } from 'node:module'
import { isDeepStrictEqual } from 'node:util'
import { messageOf, TracegateError } from './errors.ts'

export type Json = null | boolean | number | string | Json[] | JsonObject
export type JsonObject = { [key: string]: Json | undefined }

export const MAX_DEPTH = 200

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value)
}

/** False for an instance of a class. */
export const isPlainObject = (value: unknown): value is JsonObject =>
  isObject(value) && [Object.prototype, null].includes(Object.getPrototypeOf(value))

// Foreign data is read through these, so that a wrong shape reads as absent instead of crashing.
export const asObject = (value: unknown): JsonObject => (isObject(value) ? value : {})
export const asObjects = (value: unknown): JsonObject[] =>
  Array.isArray(value) ? value.filter(isObject) : []
export const asString = (value: unknown): string => (typeof value === 'string' ? value : '')
export const asNumber = (value: unknown): number => (typeof value === 'number' ? value : 0)

// Few texts need it, so it is loaded on first use.
const lossless = (): typeof import('lossless-json') => createRequire(import.meta.url)('lossless-json')

/** Whether this is the text of an integer that would lose digits as a JavaScript number. */
export function isLongInteger(text: unknown): boolean {
  if (typeof text !== 'string' || !/^-?[1-9]\d{15,}$/.test(text)) return false
  return !Number.isFinite(Number(text)) || lossless().compareNumber(text, String(Number(text))) !== 0
}

/** Integers under 16 digits always fit a number. The first test is the quick one, and the second skips fractions. */
export const mayHoldLongInteger = (text: string): boolean =>
  /\d{16}/.test(text) && /(?<![.\w])\d{16}/.test(text)

const parseLosslessly = (text: string): Json =>
  lossless().parse(text, null, {
    parseNumber: (digits) => (isLongInteger(digits) ? digits : Number(digits)),
    onDuplicateKey: ({ newValue }) => newValue,
  }) as Json

/** `JSON.parse`, except that an integer which a number would round becomes a string of its digits. */
export function parseJson(text: string): Json {
  const value = JSON.parse(text)
  return mayHoldLongInteger(text) && holdsUnsafeNumber(value) ? parseLosslessly(text) : value
}

function holdsUnsafeNumber(value: unknown): boolean {
  if (typeof value === 'number') return Math.abs(value) > Number.MAX_SAFE_INTEGER
  return typeof value === 'object' && value !== null && Object.values(value).some(holdsUnsafeNumber)
}

export function tryParseJson(text: string): Json | undefined {
  try {
    return parseJson(text)
  } catch {
    return undefined
  }
}

/** The object or array in `text`. Any other text stays as it is, and so does JSON with a long integer. */
export function objectOrText(text: string): Json {
  const value = tryParseJson(text)
  if (typeof value !== 'object' || !value) return text
  return !mayHoldLongInteger(text) || isDeepStrictEqual(value, JSON.parse(text)) ? value : text
}

/** The index of the line at which a text stops being JSON. `JSON.parse` does not always say where that is. */
export function faultyLineOf(text: string): number {
  try {
    parseLosslessly(text.trimEnd())
    return 0
  } catch (error) {
    const position = Number(/ at position (\d+)$/.exec(messageOf(error))?.[1])
    return text.slice(0, position).split('\n').length - 1
  }
}

/** Throws if data is nested deeply enough to overflow the stack in a recursive walk. */
export function checkDepth(value: unknown, where: string, depth = 0): void {
  if (typeof value !== 'object' || value === null) return
  if (depth >= MAX_DEPTH) throw tooDeep(where)
  for (const child of Object.values(value)) checkDepth(child, where, depth + 1)
}

function tooDeep(where: string): TracegateError {
  return new TracegateError('input', `${where} is nested more than ${MAX_DEPTH} levels deep. Flatten it.`)
}

/** Converts any value to JSON. A value that JSON cannot represent is converted or replaced with a label. */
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
