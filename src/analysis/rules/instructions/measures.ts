import { fencesIn } from '../../../util/markdown.ts'
import { withoutCode } from '../reading/replies.ts'
import { sentencesOf } from '../reading/words.ts'

/** A range from the lowest to the highest reasonable count, because people count words and sentences differently. */
export type Count = [low: number, high: number]

const NUMBERED_ITEM = /^\d{1,2}[.)] +\S.{0,60}/gm
const ANY_ITEM = /^[ \t]{0,12}(?:[-*•+]|\d{1,2}[.)]) +\S.{0,60}/gm
const DIVIDER = /^ {0,3}(?:[-*_=] ?){3,40}$/m
const IDEOGRAPH = /[\u3040-\u9fff]/g
const WORD_PART = /[^\s!-/:-@[-`{-~\u2000-\u206f]+/g
/** Punctuation that surely ends a sentence: not the full stop of a list number, an initial or a title like "Dr.". */
const SURE_STOP =
  /(?<!^[\W\d]{0,8}|\b[A-Z][b-df-hj-np-tv-xz]{0,2}|[a-z] [A-Z][a-z]{1,3}|\bvs|\b[a-z]|\.)[.!?]["”')*]{0,3}(?=\s|$)|[。！？]/gm
const EXCERPT_REACH = 30

const countOf = (text: string, pattern: RegExp): number => text.match(pattern)?.length ?? 0
const between = (...counts: number[]): Count => [Math.min(...counts), Math.max(...counts)]
const linesOf = (text: string): string[] =>
  text.split('\n').filter((line) => line.trim() && !DIVIDER.test(line))

/** Blanks out code and links, whose case and punctuation the writer does not choose. Offsets are kept. */
export const proseOf = (text: string): string =>
  withoutCode(text).replace(/`[^`\n]{1,200}`|https?:\/\/\S{1,300}/g, (code) => ' '.repeat(code.length))

function paragraphs(text: string): Count {
  // A title, a greeting or a lead-in may or may not be counted.
  const isFull = (block: string): boolean =>
    /[.!?。！？]["”')*]{0,3}$/.test(block) && block.length > 60 && !block.match(ANY_ITEM)
  const full = text.split(/\n[ \t]{0,20}\n/).filter((block) => isFull(block.trim())).length
  const divided = text.split(DIVIDER).filter((part) => part.trim()).length
  return between(Math.max(full, 1), linesOf(text).length, ...(divided > 1 ? [divided] : []))
}

export const LENGTHS: Record<string, (text: string) => Count> = {
  word: (text) =>
    between(
      text.split(/\s+/).filter((word) => /[^-*#•|>]/.test(word)).length,
      countOf(text, WORD_PART) + countOf(text, IDEOGRAPH),
    ),
  character: (text) => between(countOf(text, IDEOGRAPH) || [...text.trim()].length, text.length),
  sentence: (text) => between(Math.max(countOf(proseOf(text), SURE_STOP), 1), sentencesOf(text).length),
  paragraph: paragraphs,
  line: (text) => between(paragraphs(text)[0], linesOf(text).length, sentencesOf(text).length),
}

/** A text element, such as a bullet: its name, a pattern for certain matches, and one for possible matches. */
type Element = [name: string, sure?: RegExp, loose?: RegExp]

export const ELEMENTS: Record<string, Element> = {
  bullet: ['bullet point', /^[-*•+] +\S.{0,60}/gm, ANY_ITEM],
  list: ['list item', ANY_ITEM],
  heading: ['heading', /^#{1,6} .{1,60}/gm, /^[^\n.]{1,80}$/gm],
  table: ['table', /^\|? ?:?-{3,80}:? ?\|.{0,60}/gm, /\|[ :]{0,2}-|<table/g],
  bold: ['highlighted phrase', /\*{1,2}[^*\s][^*\n]{0,300}\*{1,2}|\b_[^_\n]{1,300}_\b/g],
  markdown: ['Markdown mark', /\*\*[^*\n]{1,80}\*\*|^#{1,6} .{1,60}/gm],
  fence: ['code block'],
  link: ['link', /https?:\/\/[^\s)]{1,300}/g],
  emoji: [
    'emoji',
    /\p{Emoji_Presentation}(?:[\u200d\ufe0f]{0,2}\p{Emoji_Modifier}|\u200d.){0,6}/gu,
    /\p{Extended_Pictographic}/gu,
  ],
  hashtag: ['hashtag', /(?<![\w#&])#[^\s\d#][^\s#]{0,60}/g],
  placeholder: ['placeholder', /\[[^[\]\n]{1,200}\](?!\()/g, /\[[^[\]\n]{0,200}\]|\{[^{}\n]{1,80}\}/g],
  'capital-word': ['all-capital word', /(?<![\w'’-])[A-Z]{2,40}(?![a-z])/g, /\b[A-Z][A-Z\d]{0,40}\b/g],
  comma: ['comma', /(?<!\d),|,(?!\d)|，/g, /[,，]/g],
  semicolon: ['semicolon', /[;；]/g],
  exclamation: ['exclamation mark', /!(?![[=])|！/g],
  'question-mark': ['question mark', /[?？]/g],
  dash: ['em dash', /—/g],
}

/** The positions of an element's certain matches in a text. */
export function placesOf(text: string, element: string): { start: number; end: number }[] {
  const [, sure] = ELEMENTS[element] ?? []
  const matches = sure ? [...(element === 'link' ? text : proseOf(text)).matchAll(sure)] : []
  return [
    ...matches.map(({ 0: written, index }) => ({ start: index, end: index + written.length })),
    ...(element === 'fence' || element === 'markdown' ? fencesIn(text) : []),
  ]
}

export function countIn(text: string, unit: string): Count {
  const length = LENGTHS[unit]
  if (length) return length(text)
  const [, pattern, loose = pattern] = ELEMENTS[unit] ?? []
  const sure = placesOf(text, unit).length
  // Numbered items may be the points that were asked for, with bullets under them.
  const numbered = unit === 'bullet' ? countOf(text, NUMBERED_ITEM) : 0
  return between(sure || numbered, numbered || sure, loose ? countOf(text, loose) : sure)
}

/** The words around a place in a text, within their line. */
export function excerpt(text: string, start: number, end: number): string {
  const before = text.slice(Math.max(start - EXCERPT_REACH, 0), start).replace(/^.*\n/s, '')
  const after = text.slice(end, end + EXCERPT_REACH).split('\n')[0] ?? ''
  const whole = (part: string, cut: RegExp): string =>
    part.length < EXCERPT_REACH ? part : part.replace(cut, '')
  return whole(before, /^\S*/) + text.slice(start, end) + whole(after, /\S*$/)
}
