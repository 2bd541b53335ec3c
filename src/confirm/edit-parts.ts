import { diffArrays } from 'diff'

/** One changed sentence or line of a file. */
export interface EditPart {
  /** The line in the new text. For a deletion, the line where the text used to be. */
  line: number
  /** The changed sentence, if the line has other changes too. */
  words?: string
  /** The new text with this part reverted. */
  without: string
}

const sentencesOf = (text: string): string[] => text.split(/(?<=\n|[.!?] (?![\r\n])|[。！？](?![\r\n]))/)

/** Splits an edit into parts that can be reverted one at a time. Whitespace changes are ignored. */
export function partsOfEdit(before: string, after: string): EditPart[] {
  const now = sentencesOf(after)
  const isSame = (a: string, b: string): boolean => a.trim() === b.trim()
  const changes = diffArrays(sentencesOf(before), now, { comparator: isSame })
  const parts: Required<EditPart>[] = []
  let at = 0
  for (const [index, { added, removed, value }] of changes.entries()) {
    if (removed && changes[index + 1]?.added) continue
    const old = removed
      ? value
      : added && changes[index - 1]?.removed
        ? (changes[index - 1]?.value ?? [])
        : []
    const count = removed ? 0 : value.length
    for (let offset = 0; (added || removed) && offset < Math.max(old.length, count); offset++) {
      const place = at + Math.min(offset, count)
      const [was = '', is = ''] = [old[offset], offset < count ? now[place] : '']
      if (isSame(was, is)) continue
      const [head, tail] = [now.slice(0, place).join(''), now.slice(place + Number(offset < count)).join('')]
      const gap = was && /\S$/.test(head) ? ' ' : ''
      parts.push({
        line: head.split('\n').length,
        words: (is || was).trim(),
        without: head + gap + was + tail,
      })
    }
    at += count
  }
  const isAlone = ({ line }: EditPart): boolean => parts.filter((other) => other.line === line).length === 1
  return parts.map((part) => (isAlone(part) ? { ...part, words: undefined } : part))
}
