import { inspect } from 'node:util'

/** A JSON value or a regular expression as source code, on one line. */
export const literal = (value: unknown): string =>
  inspect(value, {
    depth: null,
    breakLength: Infinity,
    compact: true,
    maxArrayLength: null,
    maxStringLength: null,
  })

export const expectTrace = (matcher: string, ...args: unknown[]): string =>
  `expect(trace).${matcher}(${args.map(literal).join(', ')})`

export const expectAnswer = (matcher: string, wanted: unknown): string =>
  `expect(trace.output).${matcher}(${literal(wanted)})`
