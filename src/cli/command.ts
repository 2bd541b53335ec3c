import { TracegateError } from '../util/errors.ts'
import type { Flag, FlagValues } from '../util/flags.ts'

/** The command worked, and a gate failed. */
export const EXIT_GATE = 1
/** The command could not do its work. */
export const EXIT_ERROR = 2

export interface Command<Flags extends Record<string, Flag> = Record<string, Flag>> {
  /** What follows the command's name, as in `FILE...`. */
  usage: string
  /** The fewest and the most arguments, if their number matters. */
  args?: [number, number]
  example: string
  flags: Flags
  /** Returns the exit code. */
  run(args: string[], flags: FlagValues<Flags>): Promise<number>
}

export function defineCommand<const Flags extends Record<string, Flag>>(command: Command<Flags>): Command {
  return command as Command
}

/** Throws if a flag of `group` is given without one of the `needed` flags. */
export function checkNeeds(flags: object, group: object, ...needed: string[]): void {
  const stray = Object.keys(group).find((name) => name in flags)
  if (stray && !needed.some((name) => name in flags))
    throw new TracegateError('config', `--${stray} needs --${needed.join(' or --')}.`)
}
