import { PLACEHOLDER_KEY } from '../providers/env.ts'
import { isCredential } from '../trace/credential-values.ts'
import type { StateChange } from '../trace/events.ts'
import {
  asObject,
  isObject,
  isPlainObject,
  type Json,
  type JsonObject,
  mapValues,
  toJson,
} from '../util/json.ts'

const KIND = '$kind'
const DEEPEST = 32

/**
 * The plain data in a value: objects, arrays, maps, sets and dates. Credentials are left out. So are other class
 * instances, which may be clients whose internals must not reach a snapshot.
 */
export function dataOf(value: unknown, parents: object[] = []): Json {
  if (typeof value === 'bigint') return { [KIND]: 'bigint', data: String(value) }
  if (typeof value !== 'object' || !value) return toJson(value)
  if (parents.includes(value) || parents.length > DEEPEST) return '[object]'
  const inner = (child: unknown): Json => dataOf(child, [...parents, value])
  if (value instanceof Date) return { [KIND]: 'Date', data: value.toJSON() }
  if (value instanceof Map) return { [KIND]: 'Map', data: inner([...value]) }
  if (value instanceof Set) return { [KIND]: 'Set', data: inner([...value]) }
  if (Array.isArray(value)) return Array.from(value, inner)
  if (!isPlainObject(value)) return '[object]'
  const fields = Object.fromEntries(Object.entries(value).filter(([, child]) => child !== undefined))
  return mapValues(fields, (child, key) =>
    typeof child === 'string' && isCredential(key, child, 'body') ? PLACEHOLDER_KEY : inner(child),
  )
}

export function changesBetween(
  before: Json | undefined,
  after: Json | undefined,
  path: string[] = [],
): StateChange[] {
  if (JSON.stringify(before) === JSON.stringify(after)) return []
  const areLists = Array.isArray(before) && Array.isArray(after)
  const areObjects = [before, after].every((value) => isObject(value) && !(KIND in value))
  if (!areLists && !areObjects) return [{ path, value: after }]
  const [old, now] = [before, after] as [JsonObject, JsonObject]
  const keys = areLists ? [...Object.keys(now), 'length'] : Object.keys({ ...old, ...now })
  return keys.flatMap((key) => changesBetween(old[key], now[key], [...path, key]))
}

export function applyChanges(state: unknown, changes: StateChange[]): void {
  for (const { path, value } of changes) {
    const at = (keys: string[]): unknown =>
      keys.reduce((owner, key) => (Object.hasOwn(Object(owner), key) ? Object(owner)[key] : undefined), state)
    const [owner, old, now, key] = [at(path.slice(0, -1)), at(path), fromData(value), path.at(-1)]
    // Maps and sets are changed in place, as the state itself may be one, or a tool may hold a reference to one.
    if (old instanceof Map && now instanceof Map) {
      old.clear()
      for (const entry of now) old.set(...entry)
    } else if (old instanceof Set && now instanceof Set) {
      old.clear()
      for (const item of now) old.add(item)
    } else if (key !== undefined && key !== '__proto__' && typeof owner === 'object' && owner) {
      if (value === undefined) Reflect.deleteProperty(owner, key)
      else Reflect.set(owner, key, now)
    }
  }
}

function fromData(data: Json | undefined): unknown {
  if (Array.isArray(data)) return data.map(fromData)
  if (!isObject(data)) return data
  const { [KIND]: kind, data: inner } = asObject(data)
  if (kind === 'bigint') return BigInt(String(inner))
  if (kind === 'Date') return new Date(String(inner))
  if (kind === 'Map') return new Map(fromData(inner) as [unknown, unknown][])
  if (kind === 'Set') return new Set(fromData(inner) as unknown[])
  return mapValues(data, fromData)
}
