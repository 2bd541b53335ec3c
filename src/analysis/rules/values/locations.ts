const MAX_LENGTH = 500
const LINK = /\bhttps?:\/\/[^\s<>"'`\])|*\\\u3000-\u303f\uff00-\uffef]+/g
const ADDRESS = /(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,4}/g
const PATH =
  /(?<![\w./~:\\-])(?:[A-Z]:|~|\.{1,2})?[/\\]?(?:[\w.-]{1,80}[/\\]){1,12}[\w.-]{0,80}\w\.[a-z]\w{0,4}\b/g

/** A value, and where it starts in its text. */
export interface Written {
  quote: string
  index: number
}

export interface Location extends Written {
  kind: 'link' | 'address' | 'path'
}

/** Blanks values out, so that their parts are not read as values of another kind. Offsets are kept. */
export function without(text: string, values: Written[]): string {
  if (!values.length) return text
  let [rest, end] = ['', 0]
  for (const { quote, index } of values.toSorted((a, b) => a.index - b.index)) {
    rest = (rest + text.slice(end, index)).padEnd(index + quote.length)
    end = rest.length
  }
  return rest + text.slice(end)
}

/** Links, e-mail addresses and paths. */
export function locationsIn(text: string): Location[] {
  const locations: Location[] = []
  const take = (kind: Location['kind'], pattern: RegExp): void => {
    for (const { 0: written, index } of without(text, locations).matchAll(pattern))
      if (written.length <= MAX_LENGTH)
        locations.push({ kind, quote: written.replace(/[.,;:!?]{1,4}$/, ''), index })
  }
  if (text.includes('://')) take('link', LINK)
  if (text.includes('@')) take('address', ADDRESS)
  if (/[/\\][\w.-]{1,80}\.[a-z]/.test(text)) take('path', PATH)
  return locations
}

/** Each match of a global pattern. */
export const writtenIn = (text: string, pattern: RegExp): Written[] =>
  Array.from(text.matchAll(pattern), ({ 0: quote, index }) => ({ quote, index }))
