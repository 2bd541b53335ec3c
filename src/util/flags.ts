import { parseArgs } from 'node:util'
import { TracegateError } from './errors.ts'
import { didYouMean } from './options.ts'

export interface Flag {
  /** The placeholder for the flag's value, as in `FILE`. Without one, the flag is a switch. */
  value?: string
  short?: string
  multiple?: boolean
  help: string
}

export type FlagValues<Flags> = {
  [Name in keyof Flags]?: Flags[Name] extends { value: string }
    ? Flags[Name] extends { multiple: true }
      ? string[]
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
  try {
    return parseArgs({ args, options, allowPositionals: true }) as Parsed<Flags>
  } catch (error) {
    const { message } = error as Error
    const unknown = /^Unknown option '([^']+)'/.exec(message)?.[1]
    const valid = Object.keys(flags).map((name) => `--${name}`)
    throw new TracegateError(
      'config',
      unknown ? `There is no flag ${unknown}. ${didYouMean(unknown, valid)}` : message,
    )
  }
}

export function numberFlag(name: string, text: string | undefined): number | undefined {
  if (text === undefined) return undefined
  if (text.trim() && Number.isFinite(Number(text))) return Number(text)
  throw new TracegateError('config', `--${name} takes a number, not "${text}".`)
}
