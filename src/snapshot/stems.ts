import type { Redactor } from '../trace/redact.ts'
import { formerlyRedacted } from './format-1.ts'

/** Builds a test's stem, using `redact` to hide secrets in its names. */
export type StemWith = (redact: (name: string) => string) => string

/** The digest that ends a stem. A variant's stem has two. */
const digestsOf = (stem: string): string =>
  /(?:--.*(-[\da-f]{8}))?(-[\da-f]{8})$/.exec(stem)?.slice(1).join('') ?? ''

/** Whether two stems first differ where one has "redacted", which may be truncated. */
function differByASecret(first: string, second: string): boolean {
  const [a, b] = [first.split('-'), second.split('-')]
  const index = a.findIndex((word, at) => word !== b[at])
  return [a[index], b[index]].some((word) => word && 'redacted'.startsWith(word))
}

/**
 * The stem that a test's snapshots have on disk. It may differ from `stem`, since redaction depends on the machine's
 * variables and on the release. `byDigest` maps the last 8 characters to the folder's stems.
 */
export function findStem(
  byDigest: Map<string, string[]>,
  stem: string,
  redactor: Redactor,
  stemWith?: StemWith,
): string {
  const like = (wanted: string): string[] => byDigest.get(wanted.slice(-8)) ?? []
  if (like(stem).includes(stem)) return stem
  const former = stemWith?.((name) => formerlyRedacted(name, redactor)) ?? stem
  return (
    like(former).find((other) => other === former) ??
    like(stem).find((other) => digestsOf(other) === digestsOf(stem) && differByASecret(stem, other)) ??
    stem
  )
}
