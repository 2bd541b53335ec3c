import stringWidth from 'fast-string-width'

// Joiners and tags stay, because they make one emoji of several.
const INVISIBLE = /(?![\u200d\u{e0020}-\u{e007f}])\p{Format}/gu
const NOT_ASCII = /[^ -~]/
// Bounded, because segmenting takes time that grows with the square of a text's length.
const WORDS = /[^ \n]{1,200}| |\n/gu

let segmenter: Intl.Segmenter | undefined

function charactersOf(text: string): string[] {
  if (!NOT_ASCII.test(text)) return [...text]
  segmenter ??= new Intl.Segmenter()
  return Array.from(segmenter.segment(text), ({ segment }) => segment)
}

/** The columns that a terminal gives to `text`. */
export function widthOf(text: string): number {
  if (!NOT_ASCII.test(text)) return text.length
  return stringWidth(text.normalize().replace(INVISIBLE, ''), { tabWidth: 1 })
}

/** The offset in `line` that is shown after this many terminal columns. */
export function offsetAt(line: string, columns: number): number {
  let [offset, used] = [0, 0]
  for (const character of charactersOf(line)) {
    if (used >= columns) break
    used += widthOf(character)
    offset += character.length
  }
  return offset
}

/** One line, cut to at most `columns`. */
export function fit(line: string, columns: number): string {
  if (widthOf(line) <= columns) return line
  let room = columns - 1
  const kept = charactersOf(line).filter((character) => {
    room -= widthOf(character)
    return room >= 0
  })
  return `${kept.join('').trimEnd()}…`
}

/** A line of wrapped text, and where in that text it starts. */
export interface WrappedLine {
  text: string
  start: number
}

/** Breaks at spaces, and within a word only if it is wider than a line. */
export function wrap(text: string, columns: number): WrappedLine[] {
  const lines: WrappedLine[] = []
  let [start, end, width] = [0, 0, 0]
  const breakLine = (): void => {
    lines.push({ text: text.slice(start, end).trimEnd(), start })
    start = end
    width = 0
  }
  for (const [word] of text.matchAll(WORDS)) {
    if (word === '\n') {
      end++
      breakLine()
      continue
    }
    for (const part of widthOf(word) > columns ? charactersOf(word) : [word]) {
      const needed = widthOf(part)
      if (width && part !== ' ' && width + needed > columns) breakLine()
      width += needed
      end += part.length
    }
  }
  if (end > start || !lines.length) breakLine()
  return lines
}
