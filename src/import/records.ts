import { isUtf8 } from 'node:buffer'
import { MAX_LINE_LENGTH, tooLong } from '../trace/jsonl.ts'
import { TracegateError } from '../util/errors.ts'
import { encodingOf } from '../util/files.ts'
import { checkDepth, faultyLineOf, type Json, tryParseJson } from '../util/json.ts'
import { oneLine } from '../util/text.ts'
import { unknownFormat } from './importer.ts'

const LINE_END = /\r\n?|\n/

interface Line {
  number: number
  bytes: Buffer
  /** False for a last line with no line end. */
  isEnded: boolean
}

/** A JSON value of a file, and the `file:line` on which it starts. */
interface Located {
  value: Json
  where: string
}

/** The lines read so far of a value that spans several. */
interface Document {
  firstLine: number
  lines: string[]
  length: number
  /** True if an unindented closing bracket did not end the value. The value then runs to the end of the file. */
  unindented?: boolean
}

/** The JSON values of a stream. A value may span several lines. Only one is in memory at a time. */
export async function* recordsOf(stream: AsyncIterable<Buffer>, file: string): AsyncGenerator<Located> {
  const located = (value: Json, line: number): Located => {
    checkDepth(value, `${file}:${line}`)
    return { value, where: `${file}:${line}` }
  }
  let document: Document | undefined
  let hasOneValueALine = false

  for await (const raw of linesOf(asUtf8(stream), file)) {
    const { number, bytes } = raw
    if (!isUtf8(bytes) || bytes.includes(0)) throw damaged(raw, file, hasOneValueALine)
    const line = bytes.toString()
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
      if (!/^[[{]/.test(text) || (hasOneValueALine && text.length > 1))
        throw damaged(raw, file, hasOneValueALine)
      document = { firstLine: number, lines: [text], length: text.length }
      continue
    }
    document.lines.push(line)
    document.length += line.length
    if (document.length > MAX_LINE_LENGTH) throw tooLong(`The JSON value at ${file}:${document.firstLine}`)
    if (document.unindented || !/^[\]}]$/.test(line)) continue
    const value = tryParseJson(document.lines.join('\n'))
    document.unindented = value === undefined
    if (value === undefined) continue
    yield located(value, document.firstLine)
    document = undefined
  }
  if (document) yield located(parseDocument(document, file), document.firstLine)
}

// Not node:readline, which also breaks at U+2028 inside a string, and hides bytes that are not UTF-8.
async function* linesOf(stream: AsyncIterable<Buffer>, file: string): AsyncGenerator<Line> {
  let [rest, number, endedInReturn] = ['', 1, false]
  for await (const chunk of stream) {
    const bytes = chunk.toString('latin1')
    const [first = '', ...others] = bytes.slice(endedInReturn && bytes[0] === '\n' ? 1 : 0).split(LINE_END)
    endedInReturn = bytes.endsWith('\r')
    rest += first
    if (rest.length > MAX_LINE_LENGTH) throw tooLong(`${file}:${number}`)
    for (const next of others) {
      yield { number: number++, bytes: Buffer.from(rest, 'latin1'), isEnded: true }
      rest = next
    }
  }
  if (rest) yield { number, bytes: Buffer.from(rest, 'latin1'), isEnded: false }
}

/** A stream's text in chunks, for searching. A character that spans two chunks may be garbled. */
export async function* textOfFile(stream: AsyncIterable<Buffer>): AsyncGenerator<string> {
  for await (const chunk of asUtf8(stream)) yield chunk.toString()
}

/** Converts a UTF-16 stream, as Windows PowerShell writes when it redirects output, to UTF-8. */
async function* asUtf8(stream: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let decoder: InstanceType<typeof TextDecoder> | undefined
  for await (const chunk of stream) {
    decoder ??= new TextDecoder(encodingOf(chunk))
    yield decoder.encoding === 'utf-8' ? chunk : Buffer.from(decoder.decode(chunk, { stream: true }))
  }
}

function parseDocument({ lines, firstLine }: Document, file: string): Json {
  const value = tryParseJson(lines.join('\n'))
  if (value !== undefined) return value
  // If the second line is valid JSON by itself, the file is JSON Lines, and its first line is the broken one.
  const next = lines.slice(1).find((line) => line.trim()) ?? ''
  const hasLines = (lines[0] ?? '').length > 1 && next.startsWith('{') && tryParseJson(next.trim())
  const index = hasLines ? 0 : faultyLineOf(lines.join('\n'))
  throw notJson(file, firstLine + index, lines[index] ?? '')
}

/** The error for a line that is not text or not JSON. After valid lines, it blames the line and not the format. */
function damaged({ number, bytes, isEnded }: Line, file: string, followsGoodLines: boolean): TracegateError {
  const fault = (text: string): TracegateError => new TracegateError('input', `${file}:${number} ${text}`)
  const text = bytes.toString().trim()
  const isJsonLine = followsGoodLines || text.startsWith('{"')
  if (bytes.includes(0) && (isJsonLine || bytes.subarray(0, 8).every((byte) => !byte)))
    return fault('is damaged: it has NUL bytes, probably from a crash. Remove the bytes or the line.')
  if (bytes.includes(0) || (!isUtf8(bytes) && (!isJsonLine || tryParseJson(text) !== undefined)))
    return fault(
      `is not UTF-8 text. ${isJsonLine ? 'Save the file' : 'Unpack the file, or save it'} as UTF-8.`,
    )
  if (!isJsonLine) return unknownFormat(`${file}:${number} is not valid JSON, and`, text)
  if (isEnded) return notJson(file, number, text)
  return fault(
    `is not valid JSON: the file ends in the middle of this line. Wait until the file is fully written, or remove the line: ${oneLine(text, 80)}`,
  )
}

function notJson(file: string, line: number, text: string): TracegateError {
  return new TracegateError(
    'input',
    `${file}:${line} is not valid JSON. Fix or remove the line: ${oneLine(text, 80)}`,
  )
}
