import { inspect, stripVTControlCharacters } from 'node:util'

/**
 * Whatever a test or an assertion threw, as text to read: an object's fields, and no colours.
 * Not for a tool's error, whose text the model was sent and a replay must match.
 */
export function thrownText(thrown: unknown): string {
  const message = (thrown as Error | undefined)?.message ?? thrown
  return stripVTControlCharacters(typeof message === 'string' ? message : inspect(message))
}

/** Assignment would throw where the message has only a getter, as a DOMException's has. */
export function setMessage(error: Error, value: string): void {
  Reflect.defineProperty(error, 'message', { value, writable: true, configurable: true })
}
