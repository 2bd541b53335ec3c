import type { ToolDefinition } from '../../trace/events.ts'
import {
  asObject,
  asObjects,
  asString,
  isObject,
  type Json,
  type JsonObject,
  mapValues,
} from '../../util/json.ts'
import { toolDefinition } from '../replies.ts'
import { field, listOf } from './request.ts'

/** 64-bit integers, which Google's JSON writes as strings. */
const COUNT_KEYWORD = /^(?:min|max)(?:Items|Length|Properties)$/

/** A hosted tool is declared by a key such as `googleSearch`, and gets the name `google_search`. */
export function readTools(tools: Json | undefined): ToolDefinition[] {
  return listOf(tools)
    .flatMap((tool) => Object.entries(tool))
    .flatMap(([key, value]) => {
      const name = key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`)
      return name === 'function_declarations' ? listOf(value).map(readDeclaration) : { name }
    })
}

function readDeclaration(declaration: JsonObject): ToolDefinition {
  const { name, description, parameters } = declaration
  const schema = isObject(parameters) ? toJsonSchema(parameters) : field(declaration, 'parametersJsonSchema')
  return toolDefinition(name, description, schema)
}

/** Converts Gemini's OpenAPI schema to JSON Schema. Its types are in capitals, so no call would match it as is. */
function toJsonSchema({ nullable, ...schema }: JsonObject): JsonObject {
  for (const [keyword, value] of Object.entries(schema)) {
    if (COUNT_KEYWORD.test(keyword)) schema[keyword] = Number(value)
  }
  const type = asString(schema.type).toLowerCase()
  if (type === 'type_unspecified') delete schema.type
  else if (type) schema.type = nullable ? [type, 'null'] : type
  if (Array.isArray(schema.enum)) {
    const values = type === 'integer' || type === 'number' ? schema.enum.map(Number) : schema.enum
    schema.enum = nullable ? [...values, null] : values
  }
  if (isObject(schema.items)) schema.items = toJsonSchema(schema.items)
  if (schema.anyOf)
    schema.anyOf = [...asObjects(schema.anyOf).map(toJsonSchema), ...(nullable ? [{ type: 'null' }] : [])]
  if (isObject(schema.properties))
    schema.properties = mapValues(schema.properties, (property) => toJsonSchema(asObject(property)))
  return schema
}
