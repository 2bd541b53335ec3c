import { sentencesOf } from '../analysis/rules/reading/words.ts'
import { tryParseJson } from '../util/json.ts'
import { KEEP_REGION, placeholdersIn } from './placeholders.ts'

/** The placeholders of other template engines. A false match is harmless: that sentence is just not removed. */
const OTHER_PLACEHOLDER = /[{}]|<%|%>|\[\[|\$[A-Za-z_]|%(?:\(\w+\))?[sd]\b/

/** No sentence is taken from these: keep regions, comments, fenced code, and a template's own blocks. */
const VERBATIM = [
  KEEP_REGION,
  /<!--[\s\S]*?-->/g,
  /^[ \t>]*(?:[-*+] +|\d+[.)] +)?(`{3,}|~{3,})[^`\n]*\n[\s\S]*?(?:^[ \t>]*\1[`~]*[ \t]*$|(?![\s\S]))/gm,
  /^---\n[\s\S]*?\n---(?=\n)/g,
  /<(examples?|code|pre)\b[^>]*>[\s\S]*?<\/\1>/gi,
  /"""[\s\S]*?"""/g,
]
const LIST_MARKER = /^\s*(?:[-*+•] +|(\d+)(?:[.)] +|、|\.(?=\p{Script=Han}))|[a-z][.)] +)/u
/** A heading, a rule, a table's row, a quotation, or a line that opens with a tag or with data. */
const NOT_PROSE = /^\s*(?:#|[-=*_]{3,}\s*$|\||>|<\/?\w[^>]*>\s*$|[[\]{}]\s*,?$|"[^"]*"\s*:)/
const SENTENCE_END = /[.!?。！？।؟]["'”’」»)*]*\s*$/
const LEAD_IN = /[:：]\**\s*$/
const TAG = /<\/?[A-Za-z][^>]*>/
const PAIRS = ['()', '[]', '{}', '“”', '«»', '「」', '（）']
const CODE_INDENT = 4
const MOST_PLACES = 20
/** A line of this length that does not end a sentence is assumed to be wrapped. */
const WRAPPED_LENGTH = 60

export interface PromptSentence {
  /** On one line, without a list's marker. */
  text: string
  /** Counted from 1. */
  line: number
  /** "line 3", or "sentence 2 of line 3". */
  place: string
  /** The prompt without this sentence. Undefined if that would lose a placeholder or break the text around it. */
  without(): string | undefined
}

/** A list item or a run of prose, over one line or several wrapped ones. */
interface Block {
  first: number
  last: number
}

export const mayHoldPlaceholder = (text: string): boolean => OTHER_PLACEHOLDER.test(text)

/** The sentences of a prompt's prose. */
export function sentencesIn(prompt: string): PromptSentence[] {
  if (typeof tryParseJson(prompt) === 'object') return []
  const lines = prompt.split('\n')
  return blocksOf(prompt).flatMap((block) => {
    const whole = lines.slice(block.first, block.last + 1).join('\n')
    const spans = spansOf(whole)
    const breaks = [...whole.matchAll(/\n/g)].map(({ index }) => index)
    const lineAt = (position: number): number => block.first + 2 + breaks.findLastIndex((at) => at < position)
    const [firstLines, lastLines] = [
      spans.map(([start]) => lineAt(start)),
      spans.map(([, end]) => lineAt(end)),
    ]
    return spans.map(([start, end], index) => {
      const text = whole.slice(start, end).replace(/\s*\n\s*/g, ' ')
      const line = firstLines[index] as number
      const nth = index - lastLines.findIndex((last) => last >= line) + 1
      const sharesLine = nth > 1 || firstLines[index + 1] === line
      const without = (): string | undefined => {
        if (mayHoldPlaceholder(text) || TAG.test(text) || LEAD_IN.test(text)) return undefined
        if (spans.length === 1) return withoutBlock(lines, block)
        // Remove the space after the sentence too, or for the last sentence the space before it.
        const [from, to] = spans[index + 1] ? [start, spans[index + 1]?.[0]] : [spans[index - 1]?.[1], end]
        const rest = whole.slice(0, from) + whole.slice(to)
        return lines.toSpliced(block.first, block.last - block.first + 1, rest).join('\n')
      }
      return { text, line, place: `${sharesLine ? `sentence ${nth} of ` : ''}line ${line}`, without }
    })
  })
}

/** Adds a sentence at the end, or before a last paragraph that leads into the task. Undefined if there is no safe place. */
export function withSentence(prompt: string, sentence: string): string | undefined {
  if (typeof tryParseJson(prompt) === 'object') return undefined
  const body = prompt.trimEnd()
  const lines = body.split('\n')
  const added = `${' '.repeat(marginOf(lines))}${sentence}`
  const last = lines.at(-1) as string
  const isProse = blocksOf(body).at(-1)?.last === lines.length - 1 && !LIST_MARKER.test(last)
  const count = sentencesIn(body).length
  // Accept a position only if the addition parses as a sentence,
  // which it does not in a code block or a keep region.
  const ifRead = (text: string): string | undefined =>
    sentencesIn(text).length > count ? text + prompt.slice(body.length) : undefined

  const closing = placeholdersIn(last).at(-1)
  const leadsIn = LEAD_IN.test(last) || (closing && closing.kind !== 'block' && last.endsWith(closing.text))
  const isOneLine = lines.length === 1 && body === prompt && SENTENCE_END.test(body)
  const gap = isProse ? (isOneLine ? ' ' : '\n') : '\n\n'
  let text = leadsIn ? undefined : ifRead(body + gap + added)
  const starts = [0, ...[...body.matchAll(/\n\s*\n/g)].map(({ 0: blank, index }) => index + blank.length)]
  for (const start of starts.slice(-MOST_PLACES).reverse()) {
    if (!LEAD_IN.test(body.slice(0, start)))
      text ??= ifRead(`${body.slice(0, start)}${added}\n\n${body.slice(start)}`)
  }
  return text
}

const indentOf = (line: string): number => line.replaceAll('\t', '    ').search(/\S/)

/** The indent that all lines share. The first line may be ignored, since a template literal does not indent it. */
function marginOf(lines: string[]): number {
  const indents = lines
    .slice(lines[1]?.trim() ? 1 : 0)
    .filter((line) => line.trim())
    .map(indentOf)
  return indents.length ? Math.min(...indents) : 0
}

function blocksOf(prompt: string): Block[] {
  const wrappedPlaceholders = placeholdersIn(prompt).flatMap(({ text }) => (text.includes('\n') ? text : []))
  const masked = [...wrappedPlaceholders, ...VERBATIM].reduce<string>(
    (text, part) => text.replace(part, (match) => match.replace(/^.*$/gm, '\0')),
    prompt,
  )
  const lines = masked.split('\n')
  const margin = marginOf(prompt.split('\n'))
  const blocks: Block[] = []
  for (const [index, line] of lines.entries()) {
    if (
      !line.trim() ||
      line.includes('\0') ||
      NOT_PROSE.test(line) ||
      /^\s*[=-]{3,}\s*$/.test(lines[index + 1] ?? '')
    )
      continue
    const open = blocks.at(-1)?.last === index - 1 ? blocks.at(-1) : undefined
    const above = lines[index - 1] ?? ''
    const isItem = LIST_MARKER.test(line)
    const isWrapped =
      !SENTENCE_END.test(above) &&
      !LEAD_IN.test(above) &&
      (/^\s*\p{Ll}/u.test(line) || above.length >= WRAPPED_LENGTH)
    const opening = lines[open?.first ?? index] as string
    const isInItem = LIST_MARKER.test(opening) && indentOf(line) > indentOf(opening)
    if (open && !isItem && (isWrapped || isInItem)) open.last = index
    else if (isItem || indentOf(line) < margin + CODE_INDENT) blocks.push({ first: index, last: index })
  }
  return blocks
}

/** Where each sentence starts and ends. Text in quotes or brackets is never split. */
function spansOf(block: string): [start: number, end: number][] {
  const flat = block.replace(/[\n\\]/g, ' ').replace(/[।؟]/g, '。')
  const spans: [number, number][] = []
  let end = LIST_MARKER.exec(block)?.[0].length ?? 0
  for (const sentence of sentencesOf(flat.slice(end))) {
    const start = flat.indexOf(sentence, end)
    end = start + sentence.length
    const open = spans.at(-1)
    const above = open ? flat.slice(...open) : ''
    if (open && (!isBalanced(above) || (/["”)]$/.test(above) && /^\p{Ll}/u.test(sentence)))) open[1] = end
    else spans.push([start, end])
  }
  return spans.filter((span) => /\p{L}/u.test(flat.slice(...span)))
}

function isBalanced(text: string): boolean {
  const count = (mark: string): number => text.split(mark).length - 1
  return (
    ['"', '`', '**'].every((mark) => count(mark) % 2 === 0) &&
    PAIRS.every(([open = '', close = '']) => count(open) <= count(close))
  )
}

function withoutBlock(lines: string[], { first, last }: Block): string | undefined {
  const opening = lines[first] as string
  const [above, below] = [lines.slice(0, first), lines.slice(last + 1)]
  const next = below.find((line) => line.trim()) ?? ''
  const isSibling = (line: string): boolean => LIST_MARKER.test(line) && indentOf(line) === indentOf(opening)
  const isItem = LIST_MARKER.test(opening)
  if (isItem && indentOf(next) > indentOf(opening)) return undefined
  // Do not leave a line such as "Rules:" with nothing after it, or a gap in a list lettered a, b, c.
  if (LEAD_IN.test(above.join('\n')) && !(isItem && isSibling(next))) return undefined
  if (isItem && /^\s*[a-z]/.test(opening)) return undefined

  let number = Number(LIST_MARKER.exec(opening)?.[1])
  if (number) {
    const dropped = number
    for (const [index, line] of below.entries()) {
      if (!line.trim() || indentOf(line) > indentOf(opening)) continue
      if (!isSibling(line) || Number(LIST_MARKER.exec(line)?.[1]) !== number + 1) break
      below[index] = line.replace(/\d+/, String(number++))
    }
    // Renumbering would break a reference such as "Go back to step 3".
    const figures = [...above, ...below].flatMap((line) => line.replace(LIST_MARKER, '').match(/\d+/g) ?? [])
    if (figures.some((figure) => Number(figure) >= dropped && Number(figure) <= number)) return undefined
  }
  const isBlank = (line = ''): boolean => !line.trim()
  if (isBlank(above.at(-1)) && isBlank(below[0])) {
    if (next) below.shift()
    else above.pop()
  }
  return [...above, ...below].join('\n')
}
