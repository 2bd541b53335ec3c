import { MAX_DEPTH } from '../util/json.ts'
import { setField } from '../util/thrown.ts'
import type { Redactor } from './redact.ts'
import { fragmentHider } from './secret-fragments.ts'

type Fields = Record<string, unknown>
type Change = (text: string, name?: string) => string

/**
 * Redacts all that a reporter prints of an error, such as its causes or the request that an HTTP client attaches.
 * Returns the error itself, or a copy if it cannot be changed. It may be in Vitest's serialized form.
 */
export function redactError<Thrown>(thrown: Thrown, redactor: Redactor): Thrown {
  const within = new Map<unknown, Fields>()
  const holder = { cause: thawed(thrown, within) }
  const errors = new Set<Fields>([holder, ...within.values()])
  const fields = [...errors].flatMap((error) =>
    [...new Set(['message', 'stack', 'cause', 'errors', ...Object.keys(error)])].map((name) => ({
      error,
      name,
    })),
  )
  const texts = new Set<string>()
  const collect: Change = (text, name) => {
    texts.add(text)
    // A field's name may show that its text is a secret, which the message then repeats.
    redactor.recognizer.spans(text, name)
    return text
  }
  for (const { error, name } of fields) changed(error[name], name, collect, errors)
  const hide = fragmentHider([...texts], redactor)
  for (const { error, name } of fields) {
    const value = changed(error[name], name, hide, errors)
    if (!Object.is(value, error[name])) setField(error, name, value)
  }
  return holder.cause
}

const isError = (value: unknown): value is Fields =>
  typeof value === 'object' && !!value && 'message' in value

/** Replaces each frozen error, among this one and those within it, with a copy. `done` collects them all. */
function thawed<Thrown>(error: Thrown, done: Map<unknown, Fields>): Thrown {
  if (!isError(error) || done.has(error)) return (done.get(error) ?? error) as Thrown
  const fields = Object.entries(Object.getOwnPropertyDescriptors(error))
  const isFixed = !Object.isExtensible(error) || fields.some(([, { configurable }]) => !configurable)
  const own: Fields = isFixed ? Object.setPrototypeOf(new Error(), Object.getPrototypeOf(error)) : error
  done.set(error, own)
  if (isFixed) {
    // These may be getters that work only on the original, as a DOMException's do.
    for (const name of ['name', 'message', 'stack', 'code'])
      if (name in error) setField(own, name, error[name])
    for (const [name, { value, enumerable }] of fields) {
      if (value !== undefined)
        Reflect.defineProperty(own, name, { value, enumerable, writable: true, configurable: true })
    }
  }
  const cause = thawed(own.cause, done)
  if (cause !== own.cause) setField(own, 'cause', cause)
  const errors = Array.isArray(own.errors) ? own.errors : []
  const inner = errors.map((other) => thawed(other, done))
  if (inner.some((other, index) => other !== errors[index])) setField(own, 'errors', inner)
  return own as Thrown
}

/** Applies `change` to every string, in a copy, since the original may be the test's own data. */
function changed(original: unknown, field: string, change: Change, skipped: ReadonlySet<unknown>): unknown {
  let isChanged = false
  const copies = new Map<object, unknown>()
  const changeText: Change = (text, name) => {
    const result = change(text, name)
    isChanged ||= result !== text
    return result
  }
  const copy = (value: unknown, depth: number, within: string): unknown => {
    if (typeof value === 'string') return changeText(value, within)
    if (typeof value !== 'object' || !value || skipped.has(value) || ArrayBuffer.isView(value)) return value
    if (value instanceof Date || value instanceof RegExp) return value
    if (value instanceof URL || value instanceof URLSearchParams) return changeText(String(value))
    if (copies.has(value)) return copies.get(value)
    if (depth >= MAX_DEPTH) return '[nested too deeply]'
    const result = emptyLike(value)
    copies.set(value, result)
    for (const [key, child] of entriesOf(value)) {
      const name = Array.isArray(result) ? String(key) : changeText(String(key))
      // Keep the schema in `expect.schemaMatching`, because a copy of it could not validate.
      const isKept = isMatcher(value) && '~standard' in Object(child)
      Reflect.set(result, name, isKept ? child : copy(child, depth + 1, name))
    }
    return result
  }
  const result = copy(original, 0, field)
  return isChanged ? result : original
}

/** Whether a value is a matcher such as `expect.any(String)`. Vitest needs its methods to print a diff. */
const isMatcher = (value: object): boolean =>
  'asymmetricMatch' in value && typeof value.asymmetricMatch === 'function'

function emptyLike(value: object): object {
  if (Array.isArray(value) || value instanceof Set) return []
  return isMatcher(value) ? Object.create(Object.getPrototypeOf(value)) : {}
}

function entriesOf(value: object): Iterable<[unknown, unknown]> {
  if (value instanceof Map || value instanceof Headers) return value
  if (value instanceof Set) return [...value].entries()
  // Getters are left uncalled, since one may throw.
  return Object.entries(Object.getOwnPropertyDescriptors(value))
    .filter(([name, { enumerable }]) => enumerable || name === 'message' || name === 'cause')
    .map(([name, field]) => [name, field.value])
}
