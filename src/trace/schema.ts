import { dereference, type OutputUnit, type Schema, validate } from '@cfworker/json-schema'
import type { Json, JsonObject } from '../util/json.ts'

// These only say that a child failed, and the child's own error follows.
const SUMMARY_KEYWORDS = new Set(['properties', 'items', 'prefixItems', '$ref', 'allOf', 'false'])

// By text, since every trace that is read brings its own copy of the same few schemas.
const prepared = new Map<string, { copy: Schema; lookup: Record<string, Schema | boolean> }>()
const MAX_PREPARED = 1000

/** How `input` breaks a JSON Schema, one line for each problem. Throws if the schema itself is broken. */
export function schemaProblems(schema: JsonObject, input: Json): string[] {
  const text = JSON.stringify(schema)
  let entry = prepared.get(text)
  if (!entry) {
    // The validator annotates the schema that it is given.
    const copy = JSON.parse(text) as Schema
    entry = { copy, lookup: dereference(copy) }
    if (prepared.size >= MAX_PREPARED) prepared.clear()
    prepared.set(text, entry)
  }
  const { errors } = validate(input, entry.copy, '2020-12', entry.lookup, false)
  if (!errors.length) return []
  const failedProperties = new Set(errors.filter(isPropertyFailure).map(propertyOf))
  // The validator also reports a declared property that failed as an additional one.
  const isEcho = (error: OutputUnit): boolean =>
    error.keyword === 'additionalProperties' && failedProperties.has(propertyOf(error))
  const specific = errors.filter((error) => !SUMMARY_KEYWORDS.has(error.keyword) && !isEcho(error))
  return (specific.length ? specific : errors).map(describe)
}

const isPropertyFailure = (error: OutputUnit): boolean => error.keyword === 'properties'
const propertyOf = (error: OutputUnit): string => `${error.instanceLocation} ${error.error.split('"')[1]}`

function describe({ instanceLocation, error }: OutputUnit): string {
  const path = decodeURIComponent(instanceLocation.slice(2)).replaceAll('/', '.')
  return `${path || 'input'}: ${error.replace(/^Instance /, '')}`
}
