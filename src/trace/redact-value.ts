import { isObject, type Json, toJson } from '../util/json.ts'
import type { Redactor } from './redact.ts'

/** A value of the user's, itself if it holds no secret. Otherwise only the parts that lead to one are copied. */
export function redactValue(value: unknown, redactor: Redactor, parents: unknown[] = []): unknown {
  if (redactor.isEmpty || value === undefined) return value
  if (parents.includes(value)) return '[circular]'
  const json = toJson(value)
  const hidden: Json = redactor.value(json, true)
  if (JSON.stringify(hidden) === JSON.stringify(json)) return value

  const redact = (child: unknown): unknown => redactValue(child, redactor, [...parents, value])
  if (Array.isArray(value)) return value.map(redact)
  if (value instanceof Set) return new Set([...value].map(redact))
  if (value instanceof Map) return new Map([...value].map(([key, child]) => [redact(key), redact(child)]))
  // An instance may have private fields, which no copy could take along.
  if (!isObject(value) || ![Object.prototype, null].includes(Object.getPrototypeOf(value))) return hidden
  return Object.fromEntries(Object.entries(value).map(([key, child]) => [redactor.text(key), redact(child)]))
}
