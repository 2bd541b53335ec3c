import { isPlainObject, type Json, toJson } from '../util/json.ts'
import type { Redactor } from './redact.ts'

/** Redacts a value of the user's. Only the parts that contain a secret are copied: the rest keep their identity. */
export function redactValue(value: unknown, redactor: Redactor, parents: unknown[] = []): unknown {
  if (!redactor.size || value === undefined) return value
  if (parents.includes(value)) return '[circular]'
  const json = toJson(value)
  const hidden: Json = redactor.value(json, true)
  if (JSON.stringify(hidden) === JSON.stringify(json)) return value

  const redact = (child: unknown): unknown => redactValue(child, redactor, [...parents, value])
  if (Array.isArray(value)) return value.map(redact)
  if (value instanceof Set) return new Set([...value].map(redact))
  if (value instanceof Map) return new Map([...value].map(([key, child]) => [redact(key), redact(child)]))
  // A class instance may have private fields that a copy would lose, so its redacted JSON is returned.
  if (!isPlainObject(value)) return hidden
  return Object.fromEntries(Object.entries(value).map(([key, child]) => [redactor.text(key), redact(child)]))
}
