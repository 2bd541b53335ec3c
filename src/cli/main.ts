import { inspect } from 'node:util'
import { isTracegateError, TracegateError } from '../util/errors.ts'
import { type Flag, parseFlags } from '../util/flags.ts'
import { didYouMean } from '../util/options.ts'
import { printable } from '../util/text.ts'
import { type Command, EXIT_ERROR } from './command.ts'
import { commands } from './commands.ts'
import { warn } from './output.ts'

const EXIT_CODES = 'Exit codes: 0 done, 1 a gate or an eval failed, 2 wrong usage or unreadable input.'

/** Runs the command line and returns its exit code. */
export async function main(argv: string[]): Promise<number> {
  try {
    return await dispatch(
      argv.includes('--optimize') ? ['optimize', ...argv.filter((arg) => arg !== '--optimize')] : argv,
    )
  } catch (error) {
    warn(isTracegateError(error) ? printable(error.message) : inspect(error))
    return EXIT_ERROR
  }
}

async function dispatch([name, ...rest]: string[]): Promise<number> {
  if (!name || name === '--help' || name === '-h' || name === 'help') {
    console.log(overview())
    return 0
  }
  const entry = commands.get(name)
  if (!entry) {
    throw new TracegateError(
      'config',
      `There is no command "${name}". ${didYouMean(name, [...commands.keys()])}`,
    )
  }
  const command = await entry.load()
  const flags: Record<string, Flag> = { ...command.flags, help: { short: 'h', help: 'Show this help' } }
  const { values, positionals } = parseFlags(rest, flags)
  if (!values.help) return command.run(positionals, values)
  console.log(help(name, entry.summary, { ...command, flags }))
  return 0
}

function columns(rows: [string, string][]): string {
  const width = Math.max(...rows.map(([left]) => left.length))
  return rows.map(([left, right]) => `  ${left.padEnd(width)}  ${right}`).join('\n')
}

function overview(): string {
  return [
    'Usage: tracegate COMMAND [flags]',
    columns([...commands].map(([name, { summary }]) => [name, summary])),
    'Example: tracegate init',
    'Every command has --help.',
    EXIT_CODES,
  ].join('\n\n')
}

function help(name: string, summary: string, { usage, flags, example }: Command): string {
  const rows = Object.entries(flags).map(([flag, { short, value, help }]): [string, string] => [
    `${short ? `-${short}, ` : '    '}--${flag}${value ? ` ${value}` : ''}`,
    help,
  ])
  return [
    `${summary}.`,
    `Usage: tracegate ${name} ${usage}`,
    columns(rows),
    `Example: ${example}`,
    EXIT_CODES,
  ].join('\n\n')
}
