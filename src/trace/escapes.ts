import { unescape as percentDecoded } from 'node:querystring'

const PERCENT = String.raw`%[0-7][\da-f]|%[c-f][\da-f](?:%[89ab][\da-f]){1,3}`
const BACKSLASH = String.raw`\\u[\da-f]{4}|\\[\\/"'nrt]`
const ENTITY = String.raw`&(?:amp|quot|lt|gt|#\d{1,4}|#x[\da-f]{1,4});`
const ESCAPE = new RegExp(`${PERCENT}|${BACKSLASH}|${ENTITY}`, 'gi')
const NAMED: Record<string, string> = { n: '\n', r: '\r', t: '\t', amp: '&', quot: '"', lt: '<', gt: '>' }

export interface Unescaped {
  text: string
  /** Maps a position in `text` to its position in the original. */
  origin(position: number): number
}

/** A text with one layer of URL, JSON and HTML escapes undone. Undefined if it has none. */
export function unescaped(original: string): Unescaped | undefined {
  // For each escape: where it ends in the result, and how many characters longer the original is up to there.
  const ends: number[] = []
  const leads: number[] = []
  let lead = 0
  const text = original.replace(ESCAPE, (sequence: string, index: number) => {
    const character = characterOf(sequence)
    lead += sequence.length - character.length
    ends.push(index + sequence.length - lead)
    leads.push(lead)
    return character
  })
  if (!ends.length) return undefined
  return {
    text,
    origin(position) {
      let [low, high] = [0, ends.length]
      while (low < high) {
        const middle = (low + high) >> 1
        if ((ends[middle] ?? 0) <= position) low = middle + 1
        else high = middle
      }
      return position + (leads[low - 1] ?? 0)
    },
  }
}

function characterOf(sequence: string): string {
  if (sequence[0] === '%') return percentDecoded(sequence)
  const name = sequence.slice(1, sequence[0] === '&' ? -1 : undefined)
  const code = /^(?:u|#x)(.+)/i.exec(name)?.[1]
  if (code) return String.fromCharCode(Number.parseInt(code, 16))
  return name[0] === '#' ? String.fromCharCode(Number(name.slice(1))) : (NAMED[name] ?? name)
}
