import { dereference, type OutputUnit, type Schema, validate } from '@cfworker/json-schema'
import { isLongInteger, type Json, type JsonObject, mayHoldLongInteger, textOf } from '../util/json.ts'
import { once, oncePerText } from '../util/once.ts'
import { hasPlaceholder } from './placeholders.ts'

// These only say that a child failed, and the child's own error follows.
const SUMMARY_KEYWORDS = new Set(['properties', 'items', 'prefixItems', '$ref', 'allOf', 'false'])

const MAX_PREPARED = 1000

// Cached by the schema's text, since every trace that is read brings its own copy of the same few schemas.
const preparedFrom = oncePerText((text) => {
  // The validator annotates the schema that it is given.
  const copy = JSON.parse(text) as Schema
  return { copy, lookup: dereference(copy) }
}, MAX_PREPARED)
const prepared = once((schema: JsonObject) => preparedFrom(JSON.stringify(schema)))

function errorsOf(schema: JsonObject, input: Json): OutputUnit[] {
  const { copy, lookup } = prepared(schema)
  return validate(input, copy, '2020-12', lookup, false).errors
}

/**
 * How `input` breaks a JSON Schema, one line for each problem. Throws if the schema itself is invalid. With
 * `isRedacted`, a value that contains a placeholder is checked only for missing fields.
 */
export function schemaProblems(schema: JsonObject, input: Json, isRedacted = false): string[] {
  let errors = errorsOf(schema, input)
  // A long integer was parsed as a string to keep its digits. Don't blame the model for that type.
  const long = longIntegersAmong(errors, input)
  if (long.length) errors = errorsOf(schema, withNumbers(input, long))
  if (isRedacted) {
    const isHidden = (error: OutputUnit): boolean => hasPlaceholder(textOf(valueAt(input, pathOf(error))))
    errors = errors.filter((error) => error.keyword === 'required' || !isHidden(error))
  }
  if (!errors.length) return []
  const failedProperties = new Set(errors.filter(isPropertyFailure).map(propertyOf))
  // The validator also reports a declared property that failed as an additional one.
  const isEcho = (error: OutputUnit): boolean =>
    error.keyword === 'additionalProperties' && failedProperties.has(propertyOf(error))
  const specific = errors.filter((error) => !SUMMARY_KEYWORDS.has(error.keyword) && !isEcho(error))
  return (specific.length ? specific : errors).map(describe)
}

/** An integer too long for a number, in a field that the schema declares as one. */
export interface LongInteger {
  path: string[]
  digits: string
}

export function longIntegerInNumberField(schema: JsonObject, input: Json): LongInteger | undefined {
  if (!mayHoldLongInteger(JSON.stringify(input))) return undefined
  return longIntegersAmong(errorsOf(schema, input), input)[0]
}

function longIntegersAmong(errors: OutputUnit[], input: Json): LongInteger[] {
  return errors.flatMap((unit) => {
    if (unit.keyword !== 'type' || !/Expected .*"(?:number|integer)"/.test(unit.error)) return []
    const path = pathOf(unit)
    const digits = valueAt(input, path)
    return path.length && isLongInteger(digits) ? [{ path, digits: String(digits) }] : []
  })
}

function withNumbers(input: Json, integers: LongInteger[]): Json {
  const copy = structuredClone(input)
  for (const { path, digits } of integers)
    Reflect.set(valueAt(copy, path.slice(0, -1)) as object, path.at(-1) as string, Number(digits))
  return copy
}

const keyOfPointer = (part: string): string =>
  decodeURIComponent(part).replaceAll('~1', '/').replaceAll('~0', '~')
const pathOf = ({ instanceLocation }: OutputUnit): string[] =>
  instanceLocation.split('/').slice(1).map(keyOfPointer)
const valueAt = (root: Json, path: string[]): unknown =>
  path.reduce<unknown>((value, key) => (value as JsonObject | undefined)?.[key], root)

const isPropertyFailure = (error: OutputUnit): boolean => error.keyword === 'properties'
const propertyOf = (error: OutputUnit): string => `${error.instanceLocation} ${error.error.split('"')[1]}`

function describe({ instanceLocation, error }: OutputUnit): string {
  const path = decodeURIComponent(instanceLocation.slice(2)).replaceAll('/', '.')
  return `${path || 'input'}: ${error.replace(/^Instance /, '')}`
}
