/** A range of old parts (`from` to `to`), and the range of the new text (`start` to `end`) that replaces them. */
export interface Stretch {
  from: number
  to: number
  start: number
  end: number
  /** True if the new text is exactly one old part. */
  isKept: boolean
}

/** Finds the parts of an old text in a new one, longest first, so that unchanged parts keep their source code. */
export function align(parts: string[], text: string, canCut: (offset: number) => boolean): Stretch[] {
  const byLength = [...parts.entries()].sort(([, a], [, b]) => b.length - a.length)

  function between(from: number, to: number, start: number, end: number): Stretch[] {
    for (const [index, part] of byLength) {
      if (index < from || index >= to) continue
      for (let at = text.indexOf(part, start); at >= 0 && at + part.length <= end; ) {
        const after = at + part.length
        if (canCut(at) && canCut(after)) {
          const kept = { from: index, to: index + 1, start: at, end: after, isKept: true }
          return [...between(from, index, start, at), kept, ...between(index + 1, to, after, end)]
        }
        at = at < end ? text.indexOf(part, at + 1) : -1
      }
    }
    return from < to || start < end ? [{ from, to, start, end, isKept: false }] : []
  }
  return between(0, parts.length, 0, text.length)
}
