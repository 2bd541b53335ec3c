/** A part of a prompt that something else fills in. */
export interface Placeholder {
  text: string
  start: number
  /** `block` is a template's own logic, as in `{{#if vip}}` and `{% endfor %}`. */
  kind: 'double' | 'single' | 'dollar' | 'block'
}

export const KEEP_REGION = /<!--\s*keep\s*-->[\s\S]*?<!--\s*\/keep\s*-->/g

const NAME = String.raw`[\p{L}_][\p{L}\p{N}_.-]*`
const FORMS = {
  dollar: String.raw`\$\{`,
  block: String.raw`\{%[^%]*%\}|\{\{[~-]?\s*(?:[#/^]|else\b)[^{}\n]*\}\}`,
  // Does not match {{"a": 1}}, which is escaped JSON in a Python f-string.
  double: String.raw`\{\{\{?[~-]?\s*[\p{L}_.>&@$][^{}\n]*\}?\}\}`,
  single: String.raw`\{(?:${NAME}(?:![rsa]|:[^\s{}"']+)?|\d)\}`,
}
const ANY = Object.values(FORMS)
  .map((form) => `(${form})`)
  .join('|')

/** The `{{x}}`, `{x}` and `${x}` of a prompt, in order. A `${…}` may hold any expression. */
export function placeholdersIn(prompt: string): Placeholder[] {
  const found: Placeholder[] = []
  const pattern = new RegExp(ANY, 'gu')
  for (let match = pattern.exec(prompt); match; match = pattern.exec(prompt)) {
    const [, dollar, block, double] = match
    const end = dollar ? endOfBraces(prompt, match.index + 1) : pattern.lastIndex
    if (end === undefined) continue
    const kind = dollar ? 'dollar' : block ? 'block' : double ? 'double' : 'single'
    found.push({ text: prompt.slice(match.index, end), start: match.index, kind })
    pattern.lastIndex = end
  }
  return found
}

/** The text between a prompt's placeholders. */
export function literalsIn(prompt: string): string[] {
  const placeholders = placeholdersIn(prompt)
  const starts = [0, ...placeholders.map(({ start, text }) => start + text.length)]
  return starts.map((start, index) => prompt.slice(start, placeholders[index]?.start))
}

function endOfBraces(text: string, start: number): number | undefined {
  let depth = 0
  for (let at = start; at < text.length; at++) {
    if (text[at] === '{') depth++
    else if (text[at] === '}' && --depth === 0) return at + 1
  }
  return undefined
}
