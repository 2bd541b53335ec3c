import { TracegateError } from '../util/errors.ts'
import { readTextFile } from '../util/files.ts'
import { textOf, tryParseJson } from '../util/json.ts'
import { didYouMean } from '../util/options.ts'
import { looseKey, withLineFeeds } from '../util/text.ts'

/** A prompt that lives in a file, which is what `--optimize` can rewrite. Make one with `prompt()`. */
export interface PromptFile {
  /** The absolute path. */
  readonly file: string
  readonly text: string
  toString(): string
}

/** Values for the `{{name}}` marks in a prompt. */
export type Vars = Readonly<Record<string, unknown>>

export const VARIABLE = /\{\{\s*([\p{L}_][\p{L}\p{N}_.-]*)\s*\}\}/gu

export function readPrompt(file: string, replacement?: string): PromptFile {
  const text = replacement ?? withLineFeeds(readTextFile(file, 'prompt file'))
  return { file, text, toString: () => text }
}

/** With `strict` off, a mark that has no value stays, for an agent that fills it in itself. */
export function fillPrompt(template: string, vars: Vars, strict: boolean): string {
  return template.replace(VARIABLE, (mark, name: string) => {
    const whole = fieldOf(vars, name)
    const value = whole === undefined ? name.split('.').reduce<unknown>(fieldOf, vars) : whole
    if (value !== undefined) return textOf(value)
    if (!strict) return mark
    const fix = `Add it to the task's "vars". ${didYouMean(name, Object.keys(vars))}`
    throw new TracegateError('config', `The prompt uses ${mark}, which has no value. ${fix}`.trim())
  })
}

/** A spreadsheet's "Customer Name" column fills {{customer_name}}, and a cell of JSON fills {{customer.name}}. */
export function fieldOf(holder: unknown, name: string): unknown {
  const fields = typeof holder === 'string' ? tryParseJson(holder) : holder
  if (typeof fields !== 'object' || fields === null) return undefined
  const key = Object.hasOwn(fields, name)
    ? name
    : Object.keys(fields).find((other) => looseKey(other) === looseKey(name))
  return key === undefined ? undefined : Reflect.get(fields, key)
}
