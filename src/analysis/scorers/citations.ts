/** Such as `[2]`, `[1, 3]`, `[^2]`, `[2](url)`, `【4:0†source】` and `(source 2)`. */
const CITATION =
  /\[\^?\d{1,3}(?:(?:, ?|-)\d{1,3}){0,20}\](?:\([^\s)]{1,500}\))?|【[^【】\n]{0,80}†[^【】\n]{0,80}】|【\d{1,3}】|[[(](?:sources?|refs?\.?|cite|footnote|doc):? ?\d[\d, -]{0,40}[\])]/gi
const PRESENTS =
  /(?:^|\b(?:is|are|be|(?<!(?:according|refer) )to)\s|(?<!sources?|references?|see)[:=]\s?|\n)\s*$/i

export interface Span {
  start: number
  end: number
}

/** Whether the bracketed numbers at `span` are a value, as in "It is [2]", and not a citation. */
function isPresented(text: string, { start, end }: Span): boolean {
  const before = text.slice(Math.max(0, start - 20), start)
  const opensLine = /(?:^|\n) *$/.test(before)
  return (
    /^\[\d.*\]$/.test(text.slice(start, end)) &&
    PRESENTS.test(before) &&
    (!opensLine || /^\.? *(?:\n|$)/.test(text.slice(end, end + 20)))
  )
}

/** The citations in a text. A citation at the start of a later line is a footnote, and covers the whole line. */
export function citationsIn(text: string): Span[] {
  const spans: Span[] = []
  for (const { 0: written, index: start } of text.matchAll(CITATION)) {
    const span = { start, end: start + written.length }
    if (start < (spans.at(-1)?.end ?? 0) || isPresented(text, span)) continue
    if (text[start - 1] === '\n') span.end = (text.indexOf('\n', start) + 1 || text.length + 1) - 1
    spans.push(span)
  }
  return spans
}
