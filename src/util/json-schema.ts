import { isObject, type Json, type JsonObject, mapValues } from './json.ts'

export const string = (description: string): JsonObject => ({ type: 'string', description })
export const number = (description: string): JsonObject => ({ type: 'number', description })
export const list = (items: JsonObject): JsonObject => ({ type: 'array', items })
/** Structured output wants every object closed, and every field required. */
export const object = (properties: JsonObject): JsonObject => ({
  type: 'object',
  properties,
  required: Object.keys(properties),
  additionalProperties: false,
})

const SCHEMA_MAPS = new Set(['properties', 'patternProperties', '$defs', 'definitions'])
const LITERALS = new Set(['enum', 'const', 'default', 'examples'])

/** A copy of a JSON Schema with `change` applied to every schema in it, from the inside out. */
export function mapSchemas(
  schema: Json | undefined,
  change: (copy: JsonObject) => JsonObject,
): Json | undefined {
  const walk = (child: Json | undefined): Json | undefined => mapSchemas(child, change)
  if (Array.isArray(schema)) return schema.map((item) => walk(item) ?? null)
  if (!isObject(schema)) return schema
  return change(
    mapValues(schema, (value, keyword) => {
      if (LITERALS.has(keyword)) return value
      return SCHEMA_MAPS.has(keyword) && isObject(value) ? mapValues(value, walk) : walk(value)
    }),
  )
}
