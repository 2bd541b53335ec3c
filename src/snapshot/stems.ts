import type { Redactor } from '../trace/redact.ts'
import { formerlyRedacted } from './format-1.ts'

/** Makes a test's file name from its names, once `redact` has hidden their secrets. */
export type StemWith = (redact: (name: string) => string) => string

/** The one or two digests that end a file name. A variant's has two. */
const digestsOf = (stem: string): string =>
  /(?:--.*(-[\da-f]{8}))?(-[\da-f]{8})$/.exec(stem)?.slice(1).join('') ?? ''

/** Whether the first words in which two file names differ are a secret and its placeholder, which may be cut short. */
function differByASecret(first: string, second: string): boolean {
  const [a, b] = [first.split('-'), second.split('-')]
  const index = a.findIndex((word, at) => word !== b[at])
  return [a[index], b[index]].some((word) => word && 'redacted'.startsWith(word))
}

/**
 * The file name that a test's snapshots have on disk. It may differ from `stem`, since redaction depends on the
 * machine's variables and on the release. `byDigest` has a folder's file names by their last 8 characters.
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
