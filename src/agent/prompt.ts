import { TracegateError } from '../util/errors.ts'
import { readTextFile } from '../util/files.ts'
import { textOf, tryParseJson } from '../util/json.ts'
import { didYouMean } from '../util/options.ts'
import { escapeRegExp, looseKey, withLineFeeds } from '../util/text.ts'
import { findText } from './prompt-keys/find.ts'
import { formatOf, lineAt } from './prompt-keys/key.ts'
import { evaluateText } from './prompt-keys/script-text.ts'
import { refuseMessages } from './prompt-keys/yaml.ts'

/** A prompt that lives in a file, which is what `--optimize` can rewrite. Make one with `prompt()`. */
export interface PromptFile {
  /** The absolute path. */
  readonly file: string
  /** The key of the prompt's value in the file. Undefined if the prompt is the whole file. */
  readonly key?: string
  /** The line on which that value starts. */
  readonly line?: number
  readonly text: string
  /** The `${…}` in `text` that only the running program can fill. */
  readonly expressions?: readonly string[]
  toString(): string
}

/** Values for the `{{name}}` placeholders in a prompt. */
export type Vars = Readonly<Record<string, unknown>>

export const VARIABLE = /\{\{\s*([\p{L}_][\p{L}\p{N}_.-]*)\s*\}\}/gu

export function readPrompt(file: string, key?: string): PromptFile {
  const source = readTextFile(file, 'prompt file')
  if (key === undefined && /^(?:yaml|json)$/.test(formatOf(file) ?? '')) refuseMessages(file, source)
  return promptIn(file, source, key)
}

/** Reads the prompt from `source`, as if that were the text of `file`. */
export function promptIn(file: string, source: string, key?: string): PromptFile {
  if (key === undefined) {
    const text = withLineFeeds(source)
    return { file, text, toString: () => text }
  }
  const found = findText({ file, source, key })
  const value = 'pieces' in found ? evaluateText(found, { file, source, key }) : { text: found.text }
  return { file, key, line: lineAt(source, found.start), ...value, toString: () => value.text }
}

/** Fills a prompt's placeholders. Without `strict`, one with no value is left for the user's agent to fill. */
export function fillPrompt(prompt: string | PromptFile, vars: Vars, strict: boolean): string {
  const { text, expressions = [] } = typeof prompt === 'string' ? { text: prompt } : prompt
  const marks = expressions.length
    ? new RegExp([VARIABLE.source, ...expressions.map(escapeRegExp)].join('|'), 'gu')
    : VARIABLE
  return text.replace(marks, (mark, name: string = mark.slice(2, -1).trim()) => {
    const whole = fieldOf(vars, name)
    const value = whole === undefined ? name.split('.').reduce<unknown>(fieldOf, vars) : whole
    if (value !== undefined) return textOf(value)
    if (!strict) return mark
    const fix = `Add it to the task's "vars". ${didYouMean(name, Object.keys(vars))}`
    throw new TracegateError('config', `The prompt uses ${mark}, which has no value. ${fix}`.trim())
  })
}

/**
 * Looks up a field, ignoring case and spacing, in an object or JSON text. So a "Customer Name" column fills
 * {{customer_name}}, and a cell of JSON fills {{customer.name}}.
 */
export function fieldOf(holder: unknown, name: string): unknown {
  const fields = typeof holder === 'string' ? tryParseJson(holder) : holder
  if (typeof fields !== 'object' || fields === null) return undefined
  const key = Object.hasOwn(fields, name)
    ? name
    : Object.keys(fields).find((other) => looseKey(other) === looseKey(name))
  return key === undefined ? undefined : Reflect.get(fields, key)
}
