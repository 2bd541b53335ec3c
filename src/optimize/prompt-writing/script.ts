import type { KeyedSource } from '../../agent/prompt-keys/key.ts'
import { rangeOf } from '../../agent/prompt-keys/script.ts'
import { findInScript, type Piece, type ScriptText } from '../../agent/prompt-keys/script-text.ts'
import { align } from './align.ts'
import { cutsOutsideMarks, type LiteralStyle, literalOf, splitAtMarks } from './literal.ts'

const COMMENT = /\/\*[\s\S]*?\*\/|\/\/.*/g
const COMMENT_OR_OPERATOR = new RegExp(`${COMMENT.source}|[+,]`, 'g')

export const marksOf = ({ pieces }: ScriptText): string[] =>
  pieces.flatMap(({ expressions }) => expressions.map(({ mark }) => mark))

/** The file with `text` in place of `old`. Unchanged pieces and lines keep their source code. */
export function writeInScript(keyed: KeyedSource, old: ScriptText, text: string): string | undefined {
  const { source } = keyed
  const style = { source, lineEnd: source.includes('\r\n') ? '\r\n' : '\n', marks: marksOf(old) }
  const written =
    source.slice(0, old.start) + piecesFor(text, old, style) + source.slice(old.pieces.at(-1)?.node.end ?? 0)
  const read = findInScript({ ...keyed, source: written })
  const marks = splitAtMarks(text, style.marks).filter((_, index) => index % 2)
  return read.text === text && String(marksOf(read)) === String(marks) ? written : undefined
}

function piecesFor(text: string, old: ScriptText, style: LiteralStyle): string {
  const { pieces, separator = '' } = old
  const { source, marks } = style
  const [first] = pieces as [Piece]
  if (pieces.length === 1 && old.separator === undefined) return literalOf(text, first, style)

  const whole = text + separator
  const isOutside = cutsOutsideMarks(whole, marks)
  const ends = new Set([0, whole.length, ...endsOf(separator || '\n', text).filter(isOutside)])
  const canCut = (offset: number): boolean => (separator ? ends.has(offset) : isOutside(offset))
  const literal = pieces.find(({ node }) => node.type === 'StringLiteral') ?? first
  const parts = pieces.map((piece) => piece.text + separator)

  const gaps = pieces
    .slice(1)
    .map(({ node }, index) => source.slice(pieces[index]?.node.end ?? 0, rangeOf(node)[0]))
  const newGap = usualGap(gaps, old, style)
  let written = ''
  let hasPiece = false
  /** The comments of any pieces that were removed since the last written one. */
  let comments = ''
  /** Writes `code` in place of the old piece at index `place`. No `code` removes it, and no `place` inserts. */
  const put = (code: string | undefined, place: number | undefined): void => {
    const gap = gaps[(place ?? 0) - 1]
    const withoutOperator = gap?.match(COMMENT)
      ? gap.replace(COMMENT_OR_OPERATOR, (found) => (found[1] ? found : ''))
      : ''
    if (code === undefined || !hasPiece || comments) comments += withoutOperator
    if (code === undefined) return
    written += (!hasPiece ? comments : comments ? operatorOf(old) + comments : (gap ?? newGap)) + code
    comments = ''
    hasPiece = true
  }

  for (const { from, to, start, end, isKept } of align(parts, whole, canCut)) {
    const replaced = pieces.slice(from, to)
    // If the old pieces were one line each, the new ones are too.
    const isByLine =
      (!separator || separator.includes('\n')) && !replaced.some((piece) => piece.text.trim().includes('\n'))
    const cuts = [
      start,
      ...[...ends].filter((at) => isByLine && start < at && at < end).sort((a, b) => a - b),
      end,
    ]
    const texts =
      start < end ? cuts.slice(1).map((at, index) => whole.slice(cuts[index], at - separator.length)) : []
    for (let index = 0; index < Math.max(texts.length, replaced.length); index++) {
      const [own, piece] = [texts[index], replaced[index]]
      const like = piece?.node.type.endsWith('Literal') ? piece : literal
      if (isKept && piece) put(source.slice(...rangeOf(piece.node)), from)
      else put(own === undefined ? own : literalOf(own, like, style), piece && from + index)
      if (isKept) break
    }
  }
  return (hasPiece ? written : literalOf('', literal, style)) + comments
}

/** The offsets that follow each `separator`. */
function endsOf(separator: string, text: string): number[] {
  let end = 0
  return text
    .split(separator)
    .slice(0, -1)
    .map((part) => (end += part.length + separator.length))
}

const operatorOf = ({ separator }: ScriptText): string => (separator === undefined ? ' +' : ',')

/** The `+` or `,` to put before a new piece, with the same spacing as the existing ones. */
function usualGap(gaps: string[], old: ScriptText, { lineEnd }: LiteralStyle): string {
  const operator = operatorOf(old)
  const indentation = /\n([ \t]*)[^\n]*$/.exec(gaps.at(-1) ?? '')?.[1]
  const withoutComment = gaps.findLast((gap) => !gap.match(COMMENT) && gap.split('\n').length <= 2)
  return withoutComment ?? (indentation === undefined ? `${operator} ` : operator + lineEnd + indentation)
}
