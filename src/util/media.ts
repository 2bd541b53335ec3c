/** The start of a data URL that holds base64. Its group is the media type. */
export const DATA_URL = /^data:([\w.+-]+\/[\w.+-]+)(?:;[\w=-]+)*?;base64,/

/** How each kind of file begins, in base64. */
const SIGNATURES: [RegExp, string][] = [
  [/^iVBORw0KGg/, 'image/png'],
  [/^\/9j\//, 'image/jpeg'],
  [/^R0lGOD/, 'image/gif'],
  [/^UklGR.{6}XRUJQ/, 'image/webp'],
  [/^JVBERi/, 'application/pdf'],
]

export function mediaTypeOf(base64: string): string | undefined {
  return SIGNATURES.find(([signature]) => signature.test(base64))?.[1]
}
