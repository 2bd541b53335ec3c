// Normalizes the text that the scorers compare. Each function builds on the one before.
import { withoutMarkup } from './markup.ts'

/** The characters to normalize. The rest are skipped, because NFKC turns 10² into 102 and Acme™ into AcmeTM. */
const COMPATIBLE = /[^\p{No}⁺⁻™℠º]+/gu
const DIGIT = /\p{Nd}/u

/** Text with one spelling for each character. */
export function plainCharacters(text: string): string {
  return (
    text
      .replace(/\p{Default_Ignorable_Code_Point}/gu, '')
      // Chinese lists numbers with this comma, and groups digits with the narrow one.
      .replace(/(?<=\d)，(?=\d)/g, ', ')
      .replace(/(?<=\p{L})[₀-₉]+/gu, (digits) => digits.normalize('NFKC'))
      .replace(COMPATIBLE, (run) => run.normalize('NFKC'))
      .replace(/[^\P{Nd}0-9]/gu, asciiDigit)
      .replace(/٫/g, '.')
      .replace(/٬/g, ' ')
      .replace(/⁄/g, '/')
      .replace(/[‘’ʼ]/g, "'")
      .replace(/[“”„]/g, '"')
      // A Unicode minus is never a bullet, so it belongs to the number even after a space.
      .replace(/(?<![\d)] ?)− (?=\d)/g, '-')
      .replace(/[―⸺⸻]/g, '—')
      .replace(/[^\P{Pd}—〜〰]|[−⁃˗➖]/gu, '-')
  )
}

/** Converts any script's digit to ASCII. Unicode stores digits in runs of ten, and some runs are adjacent. */
function asciiDigit(digit: string): string {
  const code = digit.codePointAt(0) as number
  let zero = code
  while (DIGIT.test(String.fromCodePoint(zero - 1))) zero--
  return String((code - zero) % 10)
}

/** Text as a reader sees it once it is rendered. A run of blanks becomes one character: a line break, a tab or a space. */
export function rendered(text: string, keepsMarkup = false): string {
  const plain = plainCharacters(text)
  return (keepsMarkup ? plain : withoutMarkup(plain))
    .replace(/\s+/g, (blanks) => (blanks.includes('\n') ? '\n' : blanks === ' ' ? ' ' : '\t'))
    .trim()
}

/** An `expected` with markup of its own, such as `__init__`, is compared with the answer's markup left in. */
export const hasMarkup = (text: string): boolean =>
  /[*`\\]/.test(text) || rendered(text) !== rendered(text, true)

/** Rendered text with one kind of blank and of dash. Every character keeps its index. */
export const leveled = (text: string): string => text.replace(/[\n\t]/g, ' ').replaceAll('—', '-')
