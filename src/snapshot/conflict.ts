import { basename, dirname } from 'node:path'
import type { TraceEvent } from '../trace/events.ts'
import { formatTrace, parseTrace } from '../trace/jsonl.ts'
import { digest } from '../util/digest.ts'
import { git } from '../util/git.ts'

const MARK = /(?:^\uFEFF?|\n)(?:<{7}|={7}|>{7})/
const HUNK = /^\uFEFF?<{7}[^\n]*\n(.*?)(?:^\|{7}.*?)?^={7}\r?\n(.*?)^>{7}[^\n]*\n?/gms

export const hasConflict = (text: string): boolean => MARK.test(text)

export const digestOf = (events: TraceEvent[]): string => digest(formatTrace(events), 12)

/** The snapshots on the two sides of a merge conflict. A side that cannot be recovered is left out. */
export function sidesOf(file: string, text: string): string[] {
  return (['ours', 'theirs'] as const).flatMap((side) => fromGit(file, side) ?? fromMarks(text, side) ?? [])
}

function fromGit(file: string, side: 'ours' | 'theirs'): string | undefined {
  try {
    const text = String(
      git(['show', `:${side === 'ours' ? 2 : 3}:./${basename(file)}`], { cwd: dirname(file) }),
    )
    return parseTrace(text, file) && text
  } catch {
    return undefined
  }
}

/** Checks the digest, since git's merge may have mixed one side's prompt with the other's replies. */
function fromMarks(merged: string, side: 'ours' | 'theirs'): string | undefined {
  const text = merged.replace(HUNK, side === 'ours' ? '$1' : '$2')
  try {
    return text.split('\n', 1)[0]?.includes(digestOf(parseTrace(text, ''))) ? text : undefined
  } catch {
    return undefined
  }
}
