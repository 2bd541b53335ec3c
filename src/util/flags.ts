import { parseArgs } from 'node:util'
import { TracegateError } from './errors.ts'
import { didYouMean, type Rule } from './options.ts'

export interface Flag {
  /** The placeholder for the flag's value, as in `FILE`. Without one, the flag is a switch. */
  value?: string
  short?: string
  multiple?: boolean
  /** Makes the value a number, which must meet this rule. */
  number?: Rule
  help: string
}

export type FlagValues<Flags> = {
  [Name in keyof Flags]?: Flags[Name] extends { value: string }
    ? Flags[Name] extends { multiple: true }
      ? string[]
      : Flags[Name] extends { number: Rule }
        ? number
        : string
    : boolean
}

interface Parsed<Flags> {
  values: FlagValues<Flags>
  positionals: string[]
}

export function parseFlags<Flags extends Record<string, Flag>>(args: string[], flags: Flags): Parsed<Flags> {
  const options = Object.fromEntries(
    Object.entries(flags).map(([name, { value, short, multiple = false }]) => [
      name,
      { type: value ? ('string' as const) : ('boolean' as const), multiple, ...(short && { short }) },
    ]),
  )
  let parsed: Parsed<Record<string, Flag>>
  try {
    parsed = parseArgs({ args, options, allowPositionals: true }) as typeof parsed
  } catch (error) {
    const { message } = error as Error
    const unknown = /^Unknown option '([^']+)'/.exec(message)?.[1]
    const valid = Object.keys(flags).map((name) => `--${name}`)
    throw new TracegateError(
      'config',
      unknown ? `There is no flag ${unknown}. ${didYouMean(unknown, valid)}` : message,
    )
  }
  for (const [name, text] of Object.entries(parsed.values)) {
    const rule = flags[name]?.number
    if (!rule) continue
    const value = String(text).trim() ? Number(text) : Number.NaN
    if (!Number.isFinite(value) || !rule.accepts(value))
      throw new TracegateError('config', `--${name} takes ${rule.expects}, not "${text}".`)
    Object.assign(parsed.values, { [name]: value })
  }
  return parsed as Parsed<Flags>
}
