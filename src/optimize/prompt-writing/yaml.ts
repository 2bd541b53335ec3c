import { isDeepStrictEqual } from 'node:util'
import type { KeyedSource } from '../../agent/prompt-keys/key.ts'
import { findInYaml, type YamlText } from '../../agent/prompt-keys/yaml.ts'
import { doubleQuoted } from './literal.ts'

/** Characters that need double quotes for every YAML parser to read them correctly. */
const NEEDS_ESCAPE = /(?![\n\t])[\p{Cc}\p{Cs}\u2028\u2029\ufeff\ufffe\uffff]/u
const NARROWEST_FOLD = 60

/** The file with `text` in place of `old`, in the same style of scalar if that can hold it. */
export function writeInYaml(keyed: KeyedSource, old: YamlText, text: string): string | undefined {
  const { source } = keyed
  const { before, comment, indentation, lines, after } = surroundings(source, old)
  const lineEnd = source.includes('\r\n') ? '\r\n' : '\n'
  const inline = (scalar: string): string => before + scalar + comment + after

  function block(style: '|' | '>'): string[] {
    const body = text.replace(/\n+$/, '')
    const breaks = text.length - body.length
    const written = [
      ...(style === '>' ? fold(body, lines) : body.split('\n')),
      ...Array(Math.max(0, breaks - 1)).fill(''),
    ]
    const rows = written.map((line) => lineEnd + (line && indentation + line)).join('')
    const keeps = /^[|>]\d?\+/.test(source.slice(old.start, old.start + 3))
    const chomping = breaks === 0 ? '-' : breaks > 1 || keeps ? '+' : ''
    // A text that starts with a space needs an explicit indentation indicator, as in `|2`.
    return ['', '2', '4'].map((depth) => before + style + depth + chomping + comment + rows + after)
  }

  const { type } = old.scalar
  const isOneLine = !text.includes('\n')
  // Only several words may go unquoted: older parsers read a lone word such as "no" as a boolean.
  const plain = isOneLine && /^\p{L}.* /u.test(text) ? [inline(text)] : []
  const styles = {
    PLAIN: () => (lines.length > 1 ? block('>') : [...plain, ...(isOneLine ? [] : block('|'))]),
    QUOTE_SINGLE: () => (isOneLine ? [inline(`'${text.replaceAll("'", "''")}'`)] : block('|')),
    QUOTE_DOUBLE: () => (lines.length > 1 ? block('|') : []),
    BLOCK_LITERAL: () => block('|'),
    BLOCK_FOLDED: () => [...block('>'), ...block('|')],
  }
  const attempts = NEEDS_ESCAPE.test(text) ? [] : styles[type ?? 'PLAIN']()
  return [...attempts, inline(doubleQuoted(text, lines.join('')))].find((written) => {
    try {
      const read = findInYaml({ ...keyed, source: written })
      return read.text === text && isDeepStrictEqual(otherValues(read), otherValues(old))
    } catch {
      return false
    }
  })
}

function otherValues({ scalar, documents, text }: YamlText): unknown[] {
  scalar.value = ''
  const values = documents.map((document) => document.toJS({ maxAliasCount: -1 }))
  scalar.value = text
  return values
}

/** Splits the file around a scalar. `comment` is on its first line. `lines` are its lines, without `indentation`. */
function surroundings(
  source: string,
  { scalar, start }: YamlText,
): { before: string; comment: string; indentation: string; lines: string[]; after: string } {
  const { srcToken: token, range } = scalar
  const before = source.slice(0, start)
  const own = source.slice(start, range[1])
  const deeper = ' '.repeat((token && 'indent' in token ? token.indent : 0) + 2)
  if (token?.type !== 'block-scalar') {
    const comment = /^[ \t]+#.*/.exec(source.slice(range[1]))?.[0] ?? ''
    const lines = own.split('\n').map((line) => line.trim())
    return { before, comment, indentation: deeper, lines, after: source.slice(range[1] + comment.length) }
  }
  // Trailing blank lines belong to the scalar only if its header has "+".
  const kept = own.replace(/^[|>]\d?\+/.test(own) ? /\r?\n$/ : /(?:\r?\n *)+$/, '')
  const [header = '', ...rows] = kept.split(/\r?\n/)
  const depth = Math.min(...rows.filter((row) => row.trim()).map((row) => row.search(/[^ ]/)))
  const indentation = Number.isFinite(depth) && !/^.[+-]?\d/.test(header) ? ' '.repeat(depth) : deeper
  const lines = rows.map((row) => row.slice(indentation.length))
  return {
    before,
    comment: header.replace(/^\S+/, ''),
    indentation,
    lines,
    after: source.slice(start + kept.length),
  }
}

/** The lines of a folded scalar. Unchanged paragraphs keep their wrapping, and new ones wrap to the same width. */
function fold(body: string, oldLines: string[]): string[] {
  const flows = (line = ''): boolean => /^[^ \t]/.test(line)
  const paragraphs = oldLines.join('\n').match(/^[^ \t\n].*(?:\n[^ \t\n].*)*/gm) ?? []
  const wrapped = new Map(paragraphs.map((lines) => [lines.replaceAll('\n', ' '), lines]))
  const width = Math.max(NARROWEST_FOLD, ...oldLines.map((line) => line.length))
  const oneRow = new RegExp(`(?=.{${width + 1}})(.{1,${width - 1}}\\S) (?=\\S)`, 'g')
  const lines = body.split('\n')
  return lines.flatMap((line, index) => {
    if (!flows(line)) return line
    const rows = (wrapped.get(line) ?? line.replace(oneRow, '$1\n')).split('\n')
    // Between two paragraphs, a lone line break would be read as a space.
    return flows(lines.slice(index + 1).find(Boolean)) ? [...rows, ''] : rows
  })
}
