import { fencesIn } from '../../util/markdown.ts'
import { withoutCode } from '../reading/replies.ts'
import { sentencesOf } from '../reading/words.ts'
import type { LengthUnit, TextElement } from '../wording/instruction-wording.ts'
import type { Count } from './allowance.ts'

const SYMBOL_ITEM = /^[-*•+] +\S.{0,60}/gm
const NUMBERED_ITEM = /^\d{1,2}[.)] +\S.{0,60}/gm
const ANY_ITEM = /^[ \t]{0,12}(?:[-*•+]|\d{1,2}[.)]) +\S.{0,60}/gm
const MARKDOWN_HEADING = /^#{1,6} .{1,60}/gm
const EMPHASIS = /\*{1,2}[^*\s][^*\n]{0,300}\*{1,2}|\b_[^_\n]{1,300}_\b/g
const DIVIDER = /^ {0,3}(?:[-*_=] ?){3,40}$/m
const IDEOGRAPH = /[\u3040-\u9fff]/g
const URL = /https?:\/\/[^\s)]{1,300}/g
const WORD_PART = /[^\s!-/:-@[-`{-~\u2000-\u206f]+/g
/** Punctuation that surely ends a sentence: not the full stop of a list number, an initial or a title like "Dr.". */
const SURE_STOP =
  /(?<!^[\W\d]{0,8}|\b[A-Z][b-df-hj-np-tv-xz]{0,2}|[a-z] [A-Z][a-z]{1,3}|\bvs|\b[a-z]|\.)[.!?]["”')*]{0,3}(?=\s|$)|[。！？]/gm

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

/** People count in different ways, so each measure gives the least and the most. */
export const LENGTH_UNITS: Record<LengthUnit, (text: string) => Count> = {
  word: (text) =>
    between(
      text.split(/\s+/).filter((word) => /[^-*#•|>]/.test(word)).length,
      countOf(text, WORD_PART) + countOf(text, IDEOGRAPH),
    ),
  character: (text) => between(countOf(text, IDEOGRAPH) || [...text.trim()].length, text.length),
  sentence: (text) => between(Math.max(countOf(proseOf(text), SURE_STOP), 1), sentencesOf(text).length),
  paragraph: paragraphs,
  line: (text) => between(paragraphs(text)[0], linesOf(text).length, sentencesOf(text).length),
  section: (text) => between(1, linesOf(text).length),
}

interface ElementSigns {
  name: string
  /** Matches what is certainly this element. */
  pattern?: RegExp
  /** A fenced block counts as this element. */
  isFence?: boolean
  /** Also matches what could arguably count as this element. The default is `pattern`. */
  loose?: RegExp
  /** The element is looked for in code and links too, and not only in prose. */
  isLayout?: boolean
}

export const TEXT_ELEMENTS: Record<TextElement, ElementSigns> = {
  bullet: { name: 'bullet point', pattern: SYMBOL_ITEM, loose: ANY_ITEM },
  list: { name: 'list item', pattern: ANY_ITEM },
  heading: { name: 'heading', pattern: MARKDOWN_HEADING, loose: /^[^\n.]{1,80}$/gm },
  table: { name: 'table', pattern: /^\|? ?:?-{3,80}:? ?\|.{0,60}/gm, loose: /\|[ :]{0,2}-|<table/g },
  highlight: { name: 'highlighted phrase', pattern: EMPHASIS },
  markdown: { name: 'Markdown mark', pattern: /\*\*[^*\n]{1,80}\*\*|^#{1,6} .{1,60}/gm, isFence: true },
  codeBlock: { name: 'code block', isFence: true },
  link: { name: 'link', pattern: URL, isLayout: true },
  emoji: {
    name: 'emoji',
    pattern: /\p{Emoji_Presentation}(?:[\u200d\ufe0f]{0,2}\p{Emoji_Modifier}|\u200d.){0,6}/gu,
    loose: /\p{Extended_Pictographic}/gu,
  },
  hashtag: { name: 'hashtag', pattern: /(?<![\w#&])#[^\s\d#][^\s#]{0,60}/g },
  placeholder: {
    name: 'placeholder',
    pattern: /\[[^[\]\n]{1,200}\](?!\()/g,
    loose: /\[[^[\]\n]{0,200}\]|\{[^{}\n]{1,80}\}/g,
  },
  capitalWord: {
    name: 'all-capital word',
    pattern: /(?<![\w'’-])[A-Z]{2,40}(?![a-z])/g,
    loose: /\b[A-Z][A-Z\d]{0,40}\b/g,
  },
  comma: { name: 'comma', pattern: /(?<!\d),|,(?!\d)|，/g, loose: /[,，]/g },
  semicolon: { name: 'semicolon', pattern: /[;；]/g },
  exclamation: { name: 'exclamation mark', pattern: /!(?![[=])|！/g },
  questionMark: { name: 'question mark', pattern: /[?？]/g },
  emDash: { name: 'em dash', pattern: /—/g },
  ellipsis: { name: 'ellipsis', pattern: /\.{3}|…/g },
  parenthesis: { name: 'parenthesis', pattern: /(?<!\])\(|（/g },
}

/** Where a text certainly has an element. */
export function placesOfElement(text: string, element: TextElement): { start: number; end: number }[] {
  const { pattern, isFence, isLayout } = TEXT_ELEMENTS[element]
  const matches = pattern ? [...(isLayout ? text : proseOf(text)).matchAll(pattern)] : []
  return [
    ...matches.map(({ 0: written, index }) => ({ start: index, end: index + written.length })),
    ...(isFence ? fencesIn(text) : []),
  ]
}

export function countElements(text: string, element: TextElement): Count {
  const { pattern, loose = pattern } = TEXT_ELEMENTS[element]
  const sure = placesOfElement(text, element).length
  // Numbered items may be the points that were asked for, with bullets under them.
  const numbered = element === 'bullet' ? countOf(text, NUMBERED_ITEM) : 0
  return between(sure || numbered, numbered || sure, loose ? countOf(text, loose) : sure)
}

const EXCERPT_REACH = 30

/** The words around a place in a text, within their line. */
export function excerpt(text: string, index: number, length: number): string {
  const before =
    text
      .slice(Math.max(index - EXCERPT_REACH, 0), index)
      .split('\n')
      .at(-1) ?? ''
  const after = text.slice(index + length, index + length + EXCERPT_REACH).split('\n')[0] ?? ''
  const whole = (part: string, cut: RegExp): string =>
    part.length < EXCERPT_REACH ? part : part.replace(cut, '')
  return whole(before, /^\S*/) + text.slice(index, index + length) + whole(after, /\S*$/)
}
