import type { Step } from '../../trace/view.ts'
import { once } from './once.ts'

const STOP_WORDS = new Set(
  'the and for are but not you your all any can had has have was were with this that these those from will would should could what which who when where how why its our their them they then than there here into about also just please need want let now get one'.split(
    ' ',
  ),
)

/** Splits at sentence ends and line breaks, escaped ones included. Each sentence stays verbatim. */
export function sentencesOf(text: string): string[] {
  return text
    .split(/(?<=[.!?])(?<!\be\.g\.|\bi\.e\.)\s|(?<=[。！？])|\n|\\n/)
    .map((sentence) => sentence.trim())
    .filter(Boolean)
}

export const replySentences = once(({ text }: Step): string[] => sentencesOf(text))

/** What the model said to itself: its thinking, or failing that the text beside its calls. */
export function thoughtOf({ thinking, text, toolCalls }: Step): string {
  return thinking.findLast((thought) => thought.text)?.text ?? (toolCalls.length ? text : '')
}

/** Rough, but the same for "cancel", "cancelled" and "cancellation". */
export function stem(word: string): string {
  return word
    .replace(/ie[sd]$/, 'y')
    .replace(/(?<=...)(?:ations?|ing|ed|es|(?<!s)s|e)$/, '')
    .replace(/([a-z])\1$/, '$1')
}

/** Words in lower case. Chinese has no spaces, so there each pair of characters counts as one. */
export function wordsOf(text: string): string[] {
  const words: string[] = text.toLowerCase().match(/[a-z0-9\u00c0-\u052f]+/g) ?? []
  for (const run of text.match(/[\u3040-\u9fff\uac00-\ud7a3]+/g) ?? [])
    for (let index = 0; index < Math.max(run.length - 1, 1); index++) words.push(run.slice(index, index + 2))
  return words
}

/** The stems of the words that carry meaning. */
export function termsOf(text: string): Set<string> {
  const isTerm = (word: string): boolean => (word.length > 2 || /[^a-z]/.test(word)) && !STOP_WORDS.has(word)
  return new Set([...new Set(wordsOf(text))].filter(isTerm).map(stem))
}

/** The words of a name such as `getOrder` or `get_order`. */
export function nameWords(name: string): string[] {
  return wordsOf(name.replace(/([a-z])([A-Z])/g, '$1 $2'))
}

/** A rule that looks for missing words can only read the languages whose words it knows. */
export function isEnglishOrChinese(text: string): boolean {
  const head = text.slice(0, 400)
  if (/[\u3040-\u30ff\uac00-\ud7a3\u0400-\u06ff]/.test(head)) return false
  if (/[\u4e00-\u9fff]|\b(?:the|is|are|you|your|it|we|I|has|have|and|to|of)\b/i.test(head)) return true
  return (
    head !== '' &&
    !/[\u00c0-\u024f]|\b(?:el|la|lo|los|de|que|le|les|pas|der|die|das|nicht|kein\w{0,2}|non|il)\b/i.test(head)
  )
}

/** From 0, for nothing in common, to 1. */
export function overlap(a: Set<string>, b: Set<string>): number {
  let shared = 0
  for (const word of a) if (b.has(word)) shared++
  return shared / (a.size + b.size - shared || 1)
}

/** Blanks out JSON's escapes, so that `\nA-1001` reads as `A-1001`. Positions stay as they were. */
export function withoutEscapes(text: string): string {
  return text.includes('\\')
    ? text.replace(/\\(?:[nrt]|u[\da-f]{4})/g, (escaped) => ' '.repeat(escaped.length))
    : text
}

/** The words that have a digit in them. Looking for the digit first is far quicker than reading every word. */
export function tokensIn(text: string): { token: string; index: number }[] {
  const tokens: { token: string; index: number }[] = []
  const pattern = /\d(?<=([\w-]*))[\w-]*/g
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
    const index = pattern.lastIndex - match[0].length - (match[1] as string).length + 1
    tokens.push({ token: text.slice(index, pattern.lastIndex), index })
  }
  return tokens
}

/** Whether `text` holds `word`, and not only as a part of a longer one. */
export function mentions(text: string, word: string): boolean {
  for (let at = text.indexOf(word); at >= 0 && word; at = text.indexOf(word, at + word.length))
    if (!/\w/.test(text.charAt(at - 1) + text.charAt(at + word.length))) return true
  return false
}
