import { inspect, stripVTControlCharacters } from 'node:util'

/**
 * Whatever a test or an assertion threw, as text to read: an object's fields, and no colours.
 * Not for a tool's error, whose text the model was sent and a replay must match.
 */
export function thrownText(thrown: unknown): string {
  const message = (thrown as Error | undefined)?.message ?? thrown
  return stripVTControlCharacters(typeof message === 'string' ? message : inspect(message))
}

/** Assignment would throw on a frozen error, or where a field has only a getter, as a DOMException's message has. */
export function setField(error: object, name: string, value: unknown): void {
  Reflect.defineProperty(error, name, { value, writable: true, configurable: true })
}
