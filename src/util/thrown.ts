import { inspect, stripVTControlCharacters } from 'node:util'

/**
 * Formats anything that a test or assertion threw as plain text. Don't use it for a tool's error, because that text was
 * sent to the model and must match on replay.
 */
export function thrownText(thrown: unknown): string {
  const message = (thrown as Error | undefined)?.message ?? thrown
  return stripVTControlCharacters(typeof message === 'string' ? message : inspect(message))
}

/** Sets a field where assignment would throw: on a frozen error, or a getter such as a DOMException's message. */
export function setField(error: object, name: string, value: unknown): void {
  Reflect.defineProperty(error, name, { value, writable: true, configurable: true })
}
