import { TracegateError } from '../trace/errors.ts'

/** The run worked and a gate tripped. */
export const EXIT_GATE = 1
/** The command could not do its work. */
export const EXIT_ERROR = 2

export interface Flag {
  /** The placeholder for the flag's value, as in `FILE`. Without one, the flag is a switch. */
  value?: string
  short?: string
  multiple?: boolean
  help: string
}

type Values<Flags> = {
  [Name in keyof Flags]?: Flags[Name] extends { value: string }
    ? Flags[Name] extends { multiple: true }
      ? string[]
      : string
    : boolean
}

export interface Command<Flags extends Record<string, Flag> = Record<string, Flag>> {
  /** What follows the command's name, as in `FILE...`. */
  usage: string
  example: string
  flags: Flags
  /** Returns the exit code. */
  run(args: string[], flags: Values<Flags>): Promise<number>
}

export function defineCommand<const Flags extends Record<string, Flag>>(command: Command<Flags>): Command {
  return command as Command
}

export function numberFlag(name: string, text: string | undefined): number | undefined {
  if (text === undefined) return undefined
  if (text.trim() && Number.isFinite(Number(text))) return Number(text)
  throw new TracegateError('config', `--${name} takes a number, not "${text}".`)
}
