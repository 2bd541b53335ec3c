import { isUtf8 } from 'node:buffer'
import { MAX_LINE_LENGTH, tooLong } from '../trace/jsonl.ts'
import { TracegateError } from '../util/errors.ts'
import { encodingOf } from '../util/files.ts'
import { checkDepth, type Json, parseJson, tryParseJson } from '../util/json.ts'
import { oneLine } from '../util/text.ts'

const LINE_FEED = 0x0a

/** A JSON value of a file, and the `file:line` on which it starts. */
interface Located {
  value: Json
  where: string
}

/** A value that spans lines, as far as it has been read. */
interface Document {
  firstLine: number
  lines: string[]
  length: number
  /** A closing bracket at the margin was not its end, so it runs to the end of the file. */
  unindented?: boolean
}

/** The JSON values of a stream, whether each has one line or several. Only one is held at a time. */
export async function* recordsOf(stream: AsyncIterable<Buffer>, file: string): AsyncGenerator<Located> {
  const located = (value: Json, line: number): Located => {
    checkDepth(value, `${file}:${line}`)
    return { value, where: `${file}:${line}` }
  }
  let document: Document | undefined
  let hasOneValueALine = false

  for await (const [number, line] of linesOf(asUtf8(stream), file)) {
    if (!document) {
      // Trimming drops a byte order mark too.
      const text = line.trim()
      if (!text) continue
      const value = tryParseJson(text)
      if (value !== undefined) {
        hasOneValueALine = true
        yield located(value, number)
        continue
      }
      if (!/^[[{]/.test(text) || (hasOneValueALine && text.length > 1)) throw notJson(file, number, text)
      document = { firstLine: number, lines: [text], length: text.length }
      continue
    }
    document.lines.push(line)
    document.length += line.length
    if (document.length > MAX_LINE_LENGTH) throw tooLong(`The JSON value at ${file}:${document.firstLine}`)
    if (document.unindented || !/^[\]}]\r?$/.test(line)) continue
    const value = tryParseJson(document.lines.join('\n'))
    document.unindented = value === undefined
    if (value === undefined) continue
    yield located(value, document.firstLine)
    document = undefined
  }
  if (document) yield located(parseDocument(document, file), document.firstLine)
}

async function* linesOf(stream: AsyncIterable<Buffer>, file: string): AsyncGenerator<[number, string]> {
  let [pieces, length, number]: [Buffer[], number, number] = [[], 0, 1]
  for await (const chunk of stream) {
    for (let start = 0; start < chunk.length; ) {
      const end = chunk.indexOf(LINE_FEED, start)
      const piece = chunk.subarray(start, end < 0 ? undefined : end)
      pieces.push(piece)
      length += piece.length
      if (length > MAX_LINE_LENGTH) throw tooLong(`${file}:${number}`)
      if (end < 0) break
      yield decodedLine(pieces, file, number++)
      ;[pieces, length, start] = [[], 0, end + 1]
    }
  }
  if (length) yield decodedLine(pieces, file, number)
}

function decodedLine(pieces: Buffer[], file: string, number: number): [number, string] {
  const bytes = pieces.length === 1 ? (pieces[0] as Buffer) : Buffer.concat(pieces)
  if (isUtf8(bytes) && !bytes.includes(0)) return [number, bytes.toString()]
  throw new TracegateError(
    'input',
    `${file}:${number} is not UTF-8 text. Unpack the file, or save it as UTF-8.`,
  )
}

/** Windows PowerShell redirects output as UTF-16. */
async function* asUtf8(stream: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let decoder: InstanceType<typeof TextDecoder> | undefined
  for await (const chunk of stream) {
    decoder ??= new TextDecoder(encodingOf(chunk))
    yield decoder.encoding === 'utf-8' ? chunk : Buffer.from(decoder.decode(chunk, { stream: true }))
  }
}

function parseDocument({ lines, firstLine }: Document, file: string): Json {
  const text = lines.join('\n')
  try {
    return parseJson(text)
  } catch (error) {
    const index = faultyLine(lines, (error as Error).message)
    throw notJson(file, firstLine + index, lines[index] ?? '')
  }
}

function faultyLine(lines: string[], message: string): number {
  // If the next line is whole, this was a file of one value a line whose first line is broken.
  const next = lines.slice(1).find((line) => line.trim()) ?? ''
  if ((lines[0] ?? '').length > 1 && next.startsWith('{') && tryParseJson(next.trim())) return 0
  // The parser gives either the position of the fault or the text around it.
  const text = lines.join('\n')
  const position = / at position (\d+)/.exec(message)?.[1]
  const around = /, \.\.\."(.{10,40})"(?:\.\.\.)? is not valid/s.exec(message)?.[1]
  const offset = position ? Number(position) : around ? text.indexOf(around) + 10 : text.trimEnd().length
  return text.slice(0, offset).split('\n').length - 1
}

function notJson(file: string, line: number, text: string): TracegateError {
  return new TracegateError(
    'input',
    `${file}:${line} is not valid JSON. Mend or remove the line: ${oneLine(text, 80)}`,
  )
}
