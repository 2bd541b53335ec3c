import { diffArrays } from 'diff'

/** One changed sentence or line of a file. */
export interface EditPart {
  /** Where it is in the new text, or would be if it had not been deleted. */
  line: number
  /** How to tell it from the other parts on its line, if there are any. */
  words?: string
  /** The new text with this part as it was. */
  without: string
}

const sentencesOf = (text: string): string[] => text.split(/(?<=\n|[.!?] (?![\r\n])|[。！？](?![\r\n]))/)

/** Cuts the edit of a text into parts that can each be taken back alone. Changes of white space are left out. */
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
