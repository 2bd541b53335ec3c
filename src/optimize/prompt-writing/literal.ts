import type { TemplateLiteral } from '@babel/types'
import { babel, rangeOf } from '../../agent/prompt-keys/script.ts'
import type { Piece } from '../../agent/prompt-keys/script-text.ts'
import { escapeRegExp } from '../../util/text.ts'
import { align } from './align.ts'

export interface LiteralStyle {
  source: string
  lineEnd: string
  /** The original's `${…}` expressions. Any other `${…}` is escaped, so a rewrite can never add code. */
  marks: string[]
}

const asEscape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`

/**
 * `text` in double quotes, valid in JSON, JavaScript and YAML.
 * Non-ASCII is escaped if the old literal `like` escaped it.
 */
export function doubleQuoted(text: string, like = ''): string {
  const isAscii = /\\u(?!00[0-7])\w{4}/.test(like) && !/[^\0-~]/.test(like)
  return JSON.stringify(text).replace(
    isAscii ? /[^\0-~]/g : /[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g,
    asEscape,
  )
}

/** Splits `text` at each `${…}` in `marks`. The marks are at the odd indexes. */
export function splitAtMarks(text: string, marks: string[]): string[] {
  const longestFirst = marks.toSorted((a, b) => b.length - a.length)
  return marks.length ? text.split(new RegExp(`(${longestFirst.map(escapeRegExp).join('|')})`)) : [text]
}

/** Whether an offset of `text` lies outside every mark and every surrogate pair. */
export function cutsOutsideMarks(text: string, marks: string[]): (offset: number) => boolean {
  const inside = new Set<number>()
  let start = 0
  for (const [index, part] of splitAtMarks(text, marks).entries()) {
    if (index % 2) for (let at = 1; at < part.length; at++) inside.add(start + at)
    start += part.length
  }
  return (offset) => !inside.has(offset) && (text.codePointAt(offset - 1) ?? 0) <= 0xffff
}

/** A literal for `text`, with the same kind of quotes as `like`. */
export function literalOf(text: string, like: Piece, style: LiteralStyle): string {
  const old = style.source.slice(...rangeOf(like.node))
  if (like.node.type === 'StringLiteral' && splitAtMarks(text, style.marks).length === 1) {
    const quoted = doubleQuoted(text, old)
    if (old.startsWith('"')) return quoted
    return `'${quoted.slice(1, -1).replace(/\\.|'/g, (found) => ({ '\\"': '"', "'": "\\'" })[found] ?? found)}'`
  }
  // If the old literal was on one line, with its line breaks written as `\n`, the new one is too.
  const spellsBreaks =
    !old.includes('\n') && (like.node.type !== 'TemplateLiteral' || like.text.includes('\n'))
  const write = (part: string): string => templateBody(part, style, spellsBreaks)
  if (like.node.type !== 'TemplateLiteral') return `\`${write(text)}\``

  const lines = linesOf(like.node, like, style.source)
  const body = align(
    lines.map((line) => line.text),
    text,
    cutsOutsideMarks(text, style.marks),
  )
    .map(({ from, start, end, isKept }) =>
      isKept ? (lines[from]?.raw ?? '') : write(text.slice(start, end)),
    )
    // Escape a `${` that forms where an old line and a new one join.
    .reduce((all, part) => all + (all.endsWith('$') && part.startsWith('{') ? '\\' : '') + part, '')
  return `\`${body}\``
}

function templateBody(text: string, { marks, lineEnd }: LiteralStyle, spellsBreaks: boolean): string {
  const spellings: Record<string, string> = {
    '\\"': '"',
    '\\t': '\t',
    '\\n': spellsBreaks ? '\\n' : '\n',
    '`': '\\`',
    '${': '\\${',
  }
  const spell = (part: string): string =>
    doubleQuoted(part)
      .slice(1, -1)
      .replace(/\\.|`|\$\{/g, (found) => spellings[found] ?? found)
  return splitAtMarks(text, marks)
    .map((part, index) => (index % 2 ? part : spell(part)))
    .join('')
    .replaceAll('\n', lineEnd)
}

/** The lines of a template literal, each with its source (`raw`) and its value (`text`). */
function linesOf(
  { quasis }: TemplateLiteral,
  { expressions }: Piece,
  source: string,
): { raw: string; text: string }[] {
  const lines = [{ raw: '', text: '' }]
  const add = (raw: string, text: string): void => {
    const last = lines.pop() as (typeof lines)[number]
    lines.push({ raw: last.raw + raw, text: last.text + text })
    if (raw.endsWith('\n')) lines.push({ raw: '', text: '' })
  }
  for (const [index, quasi] of quasis.entries()) {
    for (const raw of source.slice(...rangeOf(quasi)).split(/(?<=\n)/)) {
      const line = babel().parseExpression(`tag\`${raw}\``)
      add(raw, (line.type === 'TaggedTemplateExpression' && line.quasi.quasis[0]?.value.cooked) || '')
    }
    const mark = expressions[index]?.mark
    if (mark) add(source.slice(quasi.end ?? 0, quasis[index + 1]?.start ?? 0), mark)
  }
  return lines
}
