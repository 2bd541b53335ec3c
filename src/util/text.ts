// biome-ignore lint/suspicious/noControlCharactersInRegex: these are what it looks for
const CONTROLS = /[\u0000-\u0008\u000b-\u001f\u007f-\u009f\u202a-\u202e\u2066-\u2069]/g

/** Escapes control characters, so that a terminal does not act on them. Line feeds and tabs stay. */
export function printable(text: string): string {
  return withLineFeeds(text).replace(CONTROLS, (control) => {
    const code = control.charCodeAt(0)
    return code > 0xff ? `\\u${code.toString(16)}` : `\\x${code.toString(16).padStart(2, '0')}`
  })
}

/** Printable text on one line of at most `length` characters. */
export function oneLine(text: string, length: number): string {
  const line = printable(text.slice(0, length * 8))
    .replace(/\s+/g, ' ')
    .trim()
  return line.length > length || text.length > length * 8
    ? `${line.slice(0, length - 1).toWellFormed()}…`
    : line
}

// GitHub obeys `::name::` at the start of a line, and `##[name]` anywhere in it. Azure Pipelines obeys `##vso[`.
const LEADING_COMMAND = /^([^\S\r\n]*)::(?=[^\r\n]*::)/gm
const INNER_COMMAND = /(##(?:vso)?)\[/g

/** Escapes the commands that a CI runner would execute from its log. Takes whole lines. */
export function inert(lines: string): string {
  return lines.replace(LEADING_COMMAND, '$1\\::').replace(INNER_COMMAND, '$1\\[')
}

/** Escapes CI commands in JSON, without changing the value that it parses to. */
export const inertJson = (json: string): string => json.replace(INNER_COMMAND, '$1\\u005b')

/** Removes the `^^^` markers from a failure that is put on one line, where they would point at nothing. */
export const withoutCarets = (text: string): string => text.replace(/^ +\^+/gm, '')

export function withLineFeeds(text: string): string {
  return text.replaceAll('\r\n', '\n')
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`
}

export function indent(text: string, prefix = '  '): string {
  return text.replace(/^(?=.)/gm, prefix)
}

/** Normalizes a name by dropping case, spaces, underscores and hyphens. */
export function looseKey(name: string): string {
  return name.toLowerCase().replace(/[\s_-]+/g, '')
}

/** Escapes text so that Markdown shows it literally, with no markup, HTML or @mention. */
export function escapeMarkdown(text: string): string {
  return text
    .replace(/[\\`*_[\]|~#$!]/g, '\\$&')
    .replace(/[&<>@]/g, (character) => `&#${character.charCodeAt(0)};`)
}

/** A copy of the pattern with the `g` flag and without `y`. */
export function everywhere({ source, flags }: RegExp): RegExp {
  return new RegExp(source, `${flags.replace(/[gy]/g, '')}g`)
}

/** Removes the common indentation from every line except the first. Blank lines are unchanged. */
export function withoutIndent(text: string): { text: string; indentation: string } {
  const [first = '', ...others] = text.match(/(?<=\n)[ \t]*(?=[^\n]*\S)/g) ?? []
  let indentation = first
  for (const other of others) while (!other.startsWith(indentation)) indentation = indentation.slice(0, -1)
  return { text: text.replace(new RegExp(`\n${indentation}(?=[^\n]*\\S)`, 'g'), '\n'), indentation }
}

export const escapeRegExp = (text: string): string => text.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&')

/** Joins the parts that are not empty, with a blank line between them. */
export function sections(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join('\n\n')
}
