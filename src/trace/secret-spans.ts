import { unescaped } from './escapes.ts'
import type { Patterns, SecretSpan } from './patterns.ts'

// JSON in a URL in JSON is as deep as real traffic goes.
const MAX_LAYERS = 3
const BASIC = /\b(Basic\s+)([a-z\d+/]{4,}={0,2})/gi
const FORM_VALUE = /=[^\s&"]+/g

/** Where the patterns match, plainly or encoded, in no order. */
export function secretSpans(text: string, patterns: Patterns): SecretSpan[] {
  const find = (layer: string): SecretSpan[] => {
    const spans = patterns.matches(layer)
    if (layer.includes('asic') || layer.includes('ASIC')) addBasicCredentials(layer, patterns, spans)
    return spans
  }
  if (!patterns.mayBeEscaped) return find(text)
  const spans = throughEscapes(text, find)
  const spaced = text.includes('+') ? text.replace(FORM_VALUE, (value) => value.replaceAll('+', ' ')) : text
  return spaced === text ? spans : spans.concat(throughEscapes(spaced, find))
}

/** Runs `find` on a text, and again after decoding each layer of escapes. */
export function throughEscapes(
  text: string,
  find: (layer: string) => SecretSpan[],
  layers = MAX_LAYERS,
): SecretSpan[] {
  const plain = find(text)
  const inner = layers ? unescaped(text) : undefined
  if (!inner) return plain
  const escaped = throughEscapes(inner.text, find, layers - 1).map((span) => ({
    ...span,
    start: inner.origin(span.start),
    end: inner.origin(span.end),
  }))
  // In JSON, a pattern such as `\w+` also matches the "n" of a preceding "\n", and hiding that would break the JSON.
  const starts = new Set(escaped.map(({ start, rank }) => `${start} ${rank}`))
  const splitsEscape = ({ start, rank }: SecretSpan): boolean =>
    text[start - 1] === '\\' && starts.has(`${start + 1} ${rank}`)
  return plain.filter((span) => !splitsEscape(span)).concat(escaped)
}

function addBasicCredentials(text: string, patterns: Patterns, spans: SecretSpan[]): void {
  for (const { 0: whole, 1: scheme = '', 2: encoded = '', index } of text.matchAll(BASIC)) {
    const decoded = Buffer.from(encoded, 'base64').toString()
    // The word after "Basic" in prose decodes to bytes that are not text.
    const [first] = decoded.includes('\ufffd') ? [] : patterns.matches(decoded)
    if (first) spans.push({ ...first, start: index + scheme.length, end: index + whole.length })
  }
}

/** Sorts the spans and merges those that overlap. */
export function merged(spans: SecretSpan[]): SecretSpan[] {
  const result: SecretSpan[] = []
  for (const span of spans.sort((a, b) => a.start - b.start)) {
    const last = result.at(-1)
    if (last && span.start < last.end) {
      last.end = Math.max(last.end, span.end)
      last.rank = Math.min(last.rank, span.rank)
      last.literal ??= span.literal
    } else result.push(span)
  }
  return result
}
