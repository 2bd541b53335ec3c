import { asString, isObject, type Json, type JsonObject, MAX_DEPTH } from '../../util/json.ts'

/** A step of a path such as `$.stops[0]['zip code']`. */
const PATH_STEP = /\.([^.[]+)|\[(\d+)\]|\[['"](.*?)['"]\]/g

type Key = string | number

/** Sets one value of a streamed call's arguments. A string comes in pieces, all with the same path. */
export function addPartialArgument(call: JsonObject, piece: JsonObject): void {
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
