import { isObject, type Json, type JsonObject } from '../../util/json.ts'

/** Whether a field's value is valid for its format. */
export type FieldCheck = (value: Json | undefined) => boolean

/** Checks for the fields that hold content. Others are ignored, as APIs keep adding them. */
export type Shape = Record<string, FieldCheck>

/** Names that formats give to ids, times, counts and a provider's own notes. */
const BOOKKEEPING =
  /^(?:type|role|index|status|state|model|title|extras?|dynamic|provider_?executed|tool_?name|name|finish_?reason|stop_?reason)$|^(?:uu)?id$|(?:[_-]|call|thread|chat|resource|item|response|message|session)id$|_at$|edAt$|time|usage|meta|options|signature|provider|^lc_/i

const usualChecks = new WeakSet<FieldCheck>()

export const text: FieldCheck = (value) => typeof value === 'string'
export const word: FieldCheck = (value) => typeof value === 'string' && value !== ''
export const present: FieldCheck = (value) => value !== undefined && value !== null
export const anything: FieldCheck = () => true
export const oneOf =
  (...allowed: string[]): FieldCheck =>
  (value) =>
    allowed.includes(value as string)
export const like =
  (pattern: RegExp): FieldCheck =>
  (value) =>
    typeof value === 'string' && pattern.test(value)
export const either =
  (...checks: FieldCheck[]): FieldCheck =>
  (value) =>
    checks.some((check) => check(value))
export const optional = (check: FieldCheck): FieldCheck => either((value) => !present(value), check)
export const listOf =
  (check: FieldCheck): FieldCheck =>
  (value) =>
    Array.isArray(value) && value.every(check)

/** An optional field. If it is absent and the object has an unknown field, the check fails: it may be renamed. */
export function usual(check: FieldCheck = anything): FieldCheck {
  const marked = optional(check)
  usualChecks.add(marked)
  return marked
}

/** Passes an object that has any of these shapes. */
export function shaped(...shapes: Shape[]): FieldCheck {
  const tables = shapes.map((shape) => ({ shape, fields: Object.entries(shape) }))
  return (value) =>
    isObject(value) &&
    tables.some(
      ({ shape, fields }) =>
        fields.every(([name, check]) => check(value[name])) &&
        !(
          fields.some(([name, check]) => value[name] === undefined && usualChecks.has(check)) &&
          strangersIn(value, Object.keys(shape)).length
        ),
    )
}

/** The object's unknown fields: those that are not empty, not in `known` and not bookkeeping. */
export function strangersIn(object: JsonObject, known: string[]): string[] {
  return Object.keys(object).filter(
    (name) => !known.includes(name) && isFilled(object[name]) && !BOOKKEEPING.test(name),
  )
}

const isFilled = (value: Json | undefined): boolean =>
  typeof value === 'string' ? value !== '' : typeof value === 'object' && Object.keys(value ?? {}).length > 0

/** Whether `test` passes for any object nested in a value. */
export function isAnywhere(value: Json | undefined, test: (object: JsonObject) => boolean): boolean {
  if (typeof value !== 'object' || !value) return false
  return (isObject(value) && test(value)) || Object.values(value).some((child) => isAnywhere(child, test))
}

/** Describes an unreadable message or part for the user, without quoting its content. */
export function describe(noun: string, value: Json | undefined): string {
  if (!isObject(value)) return `${noun} that is ${Array.isArray(value) ? 'a list' : `not an object`}`
  const kind = [value.type, value.role].find(word)
  return `${noun}${kind ? ` of kind "${kind}"` : ''} in an unknown shape (${Object.keys(value).join(', ') || 'empty'})`
}
