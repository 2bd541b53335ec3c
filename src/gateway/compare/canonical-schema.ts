import { isObject, type Json, type JsonObject } from '../../util/json.ts'
import { RESPELLINGS } from './schema-spellings.ts'

const SCHEMA_MAPS = new Set(['properties', 'patternProperties', '$defs', 'definitions'])
const LITERALS = new Set(['enum', 'const', 'default', 'examples'])

/** A JSON Schema without the spellings that change between versions of a schema library. */
export function canonicalSchema(schema: Json | undefined): Json | undefined {
  if (Array.isArray(schema)) return schema.map((item) => canonicalSchema(item) ?? null)
  if (!isObject(schema)) return schema

  const result: JsonObject = Object.fromEntries(
    Object.entries(schema)
      .filter(([keyword, value]) => !saysNothing(keyword, value, schema))
      .map(([keyword, value]) => [keyword, canonicalValue(keyword, value)]),
  )
  for (const respell of RESPELLINGS) respell(result)
  if (Array.isArray(result.enum) && result.enum.length === 1)
    [result.const, result.enum] = [result.enum[0], undefined]
  if (Array.isArray(result.type)) result.type = result.type.toSorted()
  if (Array.isArray(result.required)) result.required = result.required.toSorted()
  return result
}

function canonicalValue(keyword: string, value: Json | undefined): Json | undefined {
  if (LITERALS.has(keyword)) return value
  if (!SCHEMA_MAPS.has(keyword) || !isObject(value)) return canonicalSchema(value)
  return Object.fromEntries(Object.entries(value).map(([name, child]) => [name, canonicalSchema(child)]))
}

function saysNothing(keyword: string, value: Json | undefined, schema: JsonObject): boolean {
  switch (keyword) {
    case '$schema':
      return true
    // zod spells a format such as "email" out as a pattern, and refines those patterns over time.
    case 'pattern':
      return (
        typeof schema.format === 'string' && !/^(?:regex|starts_with|ends_with|includes)$/.test(schema.format)
      )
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
