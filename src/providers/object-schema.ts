import { TracegateError } from '../util/errors.ts'
import {
  asObject,
  asObjects,
  asString,
  canonicalJson,
  isObject,
  type Json,
  type JsonObject,
} from '../util/json.ts'
import { mapSchemas } from '../util/json-schema.ts'
import type { OfferedTool } from './dialect.ts'

/** Anthropic or OpenAI refuses each of these at the top of a tool's schema. */
const REFUSED_AT_TOP = ['oneOf', 'anyOf', 'allOf', 'enum', 'not']

interface Fields {
  /** Each field's schemas, by their text. */
  properties: Map<string, Map<string, Json>>
  required: string[]
}

/**
 * Converts a tool's schema to a form that model APIs accept. A union becomes one object with every member's fields, and
 * is repeated in the description. Calls are still checked against the original, and snapshots store the original.
 */
export function objectSchema({ name, schema: given }: OfferedTool): JsonObject | undefined {
  const schema = given && (mapSchemas(given, withTuple) as JsonObject)
  if (!schema || !REFUSED_AT_TOP.some((keyword) => keyword in schema)) return schema
  const fields = fieldsOf(schema, schema, [])
  if (!fields) {
    throw new TracegateError(
      'config',
      `The input of tool "${name}" must describe an object, but its schema is a union with no object in it. Wrap it, as in z.object({ value: … }).`,
    )
  }
  const entries = Object.entries(schema)
  const rules = Object.fromEntries(entries.filter(([keyword]) => REFUSED_AT_TOP.includes(keyword)))
  const properties = [...fields.properties].map(([field, forms]) => {
    const anyOf = [...forms.values()]
    return [field, anyOf.length > 1 ? { anyOf } : anyOf[0]]
  })
  return {
    ...Object.fromEntries(entries.filter(([keyword]) => !(keyword in rules))),
    description:
      `${asString(schema.description)}\nThe input must also match: ${JSON.stringify(rules)}`.trim(),
    properties: Object.fromEntries(properties),
    required: fields.required,
  }
}

/** Anthropic refuses draft-07's list in `items`, and OpenAI an array with no `items`, so a tuple gets both keywords. */
function withTuple(schema: JsonObject): JsonObject {
  if (typeof schema.$ref === 'string')
    schema.$ref = schema.$ref
      .replace(/\/items(?=\/\d)/g, '/prefixItems')
      .replaceAll('/additionalItems', '/items')
  const { items, additionalItems, prefixItems, ...others } = schema
  const [members, rest] = Array.isArray(items) ? [items, additionalItems] : [prefixItems, items]
  if (!Array.isArray(members)) return schema
  return {
    ...others,
    ...(members.length && { prefixItems: members }),
    items: isObject(rest) ? rest : members.length ? { anyOf: members } : {},
    ...(rest === false && { maxItems: members.length }),
  }
}

/** Undefined if no object can match. */
function fieldsOf(schema: JsonObject, root: JsonObject, parents: JsonObject[]): Fields | undefined {
  if (![schema.type ?? 'object'].flat().includes('object') || parents.includes(schema)) return undefined
  const read = (member: JsonObject): Fields | undefined => fieldsOf(member, root, [...parents, schema])
  const properties = Object.entries(asObject(schema.properties)).map(
    ([field, form = {}]) => [field, new Map([[canonicalJson(form), form]])] as const,
  )
  const parts: (Fields | undefined)[] = [
    { properties: new Map(properties), required: [schema.required ?? []].flat().map(asString) },
    ...asObjects(schema.allOf).map(read),
    ...(schema.$ref ? [read(resolve(asString(schema.$ref), root))] : []),
  ]
  for (const union of [schema.oneOf, schema.anyOf].filter(Boolean)) {
    const members = asObjects(union).flatMap((member) => read(member) ?? [])
    parts.push(members.length ? combine(members, 'every') : undefined)
  }
  return parts.every((part) => part !== undefined) ? combine(parts, 'some') : undefined
}

/** A field is required if `every` part, or `some` part, requires it. */
function combine(parts: Fields[], requiredBy: 'every' | 'some'): Fields {
  const properties: Fields['properties'] = new Map()
  for (const [field, forms] of parts.flatMap((part) => [...part.properties]))
    properties.set(field, new Map([...(properties.get(field) ?? []), ...forms]))
  const names = [...new Set(parts.flatMap(({ required }) => required))]
  return {
    properties,
    required: names.filter((name) => parts[requiredBy](({ required }) => required.includes(name))),
  }
}

function resolve(reference: string, root: JsonObject): JsonObject {
  const keys = reference.split('/').slice(1)
  return keys.reduce((schema, key) => asObject(schema[key.replaceAll('~1', '/').replaceAll('~0', '~')]), root)
}
