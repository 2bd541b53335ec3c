import { asObject, asObjects, isObject, type Json, type JsonObject } from '../../util/json.ts'
import { mapSchemas } from '../../util/json-schema.ts'

/** A JSON Schema without the spellings that change between versions of a schema library. */
export const canonicalSchema = (schema: Json | undefined): Json | undefined => mapSchemas(schema, canonical)

function canonical(schema: JsonObject): JsonObject {
  const result = Object.fromEntries(
    Object.entries(schema).filter(([keyword, value]) => !saysNothing(keyword, value, schema)),
  )
  for (const respell of [strings, unions, intersections, tuples, objects]) respell(result)
  if (Array.isArray(result.enum) && result.enum.length === 1)
    [result.const, result.enum] = [result.enum[0], undefined]
  if (Array.isArray(result.type)) result.type = result.type.toSorted()
  if (Array.isArray(result.required)) result.required = result.required.toSorted()
  return result
}

function saysNothing(keyword: string, value: Json | undefined, schema: JsonObject): boolean {
  switch (keyword) {
    case '$schema':
      return true
    // zod spells a format such as "email" out as a pattern, and refines those patterns over time.
    case 'pattern':
      return typeof schema.format === 'string' && !FORMATS_OF_PATTERNS.has(schema.format)
    case 'minimum':
    case 'maximum':
      return typeof value === 'number' && Math.abs(value) === Number.MAX_SAFE_INTEGER
    case 'required':
    case 'properties':
    case 'additionalProperties':
      return ['true', '{}', '[]'].includes(JSON.stringify(value))
    case 'propertyNames':
      return JSON.stringify(value) === '{"type":"string"}'
    default:
      return false
  }
}

const TIME_PATTERN = String.raw`^(?:[01]\d|2[0-3]):[0-5]\d(?::[0-5]\d(?:\.\d+)?)?$`
const FORMATS_OF_PATTERNS = new Set<Json | undefined>(['regex', 'starts_with', 'ends_with', 'includes'])

const hasOnly = (schema: JsonObject, ...keywords: string[]): boolean =>
  Object.entries(schema).every(([keyword, value]) => value === undefined || keywords.includes(keyword))
const listOf = (value: Json | undefined): Json[] => (Array.isArray(value) ? value : [value ?? null])

// Versions of zod write one schema in different ways. Each function below picks one way.

function strings(schema: JsonObject): void {
  if (FORMATS_OF_PATTERNS.has(schema.format)) schema.format = undefined
  if (schema.pattern === TIME_PATTERN) Object.assign(schema, { format: 'time', pattern: undefined })
}

function unions(schema: JsonObject): void {
  if (schema.oneOf && !schema.anyOf) Object.assign(schema, { anyOf: schema.oneOf, oneOf: undefined })
  const options = asObjects(schema.anyOf).filter((option) => JSON.stringify(option) !== '{"not":{}}')
  const [first] = options
  if (!first) return
  if (options.every((option) => option.type && hasOnly(option, 'type'))) {
    Object.assign(schema, { anyOf: undefined, type: options.flatMap(({ type }) => listOf(type)) })
  } else if (options.length === 1 && hasOnly(schema, 'anyOf')) {
    Object.assign(schema, { anyOf: undefined }, first)
  } else if (!schema.enum && options.every((option) => isChoiceOf(first.type, option))) {
    const values = options.flatMap((option) => listOf(option.enum ?? option.const))
    Object.assign(schema, { anyOf: undefined, type: first.type, enum: values })
  }
}

function isChoiceOf(type: Json | undefined, option: JsonObject): boolean {
  return (
    option.type === type &&
    (option.enum ?? option.const) !== undefined &&
    hasOnly(option, 'type', 'enum', 'const')
  )
}

function intersections(schema: JsonObject): void {
  const parts = asObjects(schema.allOf)
  const isPlain = (part: JsonObject): boolean =>
    part.type === 'object' && hasOnly(part, 'type', 'properties', 'required')
  if (!parts.length || schema.properties || schema.required || !parts.every(isPlain)) return
  const fields = parts.flatMap((part) => Object.entries(asObject(part.properties)))
  if (new Map(fields).size < fields.length) return
  const required = parts.flatMap((part) => part.required ?? [])
  Object.assign(schema, {
    allOf: undefined,
    type: 'object',
    properties: Object.fromEntries(fields),
    required,
  })
}

function tuples(schema: JsonObject): void {
  if (Array.isArray(schema.items)) {
    const { items, additionalItems } = schema
    Object.assign(schema, { prefixItems: items, items: additionalItems, additionalItems: undefined })
  }
  if (isObject(schema.items) && hasOnly(schema.items)) schema.items = undefined
  if (!Array.isArray(schema.prefixItems)) return
  const { length } = schema.prefixItems
  if (schema.items === false) schema.items = undefined
  if (schema.maxItems === length) schema.maxItems = undefined
  if (Number(schema.minItems) <= length) schema.minItems = undefined
}

function objects(schema: JsonObject): void {
  if (!Array.isArray(schema.required)) return
  // Versions differ on whether a record's keys, and fields with a default, are `required`.
  const keys = new Set(listOf(asObject(schema.propertyNames).enum ?? asObject(schema.propertyNames).const))
  const required = schema.required.filter(
    (name) => !keys.has(name) && asObject(asObject(schema.properties)[String(name)]).default === undefined,
  )
  schema.required = required.length ? required : undefined
}
