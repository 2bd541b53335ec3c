import { TracegateError } from '../util/errors.ts'
import { type Flag, type FlagValues, numberFlag } from '../util/flags.ts'
import type { Rule } from '../util/options.ts'

/** The run worked and a gate tripped. */
export const EXIT_GATE = 1
/** The command could not do its work. */
export const EXIT_ERROR = 2

export interface Command<Flags extends Record<string, Flag> = Record<string, Flag>> {
  /** What follows the command's name, as in `FILE...`. */
  usage: string
  example: string
  flags: Flags
  /** Returns the exit code. */
  run(args: string[], flags: FlagValues<Flags>): Promise<number>
}

export function defineCommand<const Flags extends Record<string, Flag>>(command: Command<Flags>): Command {
  return command as Command
}

export function checkedNumber(name: string, text: string | undefined, rule: Rule): number | undefined {
  const value = numberFlag(name, text)
  if (value === undefined || rule.accepts(value)) return value
  throw new TracegateError('config', `--${name} takes ${rule.expects}, not ${value}.`)
}
