import { inspect } from 'node:util'
import { isTracegateError, TracegateError } from '../util/errors.ts'
import { type Flag, parseFlags } from '../util/flags.ts'
import { didYouMean } from '../util/options.ts'
import { sections } from '../util/text.ts'
import { EXIT_ERROR } from './command.ts'
import { commands } from './commands.ts'
import { warn } from './output.ts'

const EXIT_CODES =
  'Exit codes: 0 done, 1 a check or an eval failed, 2 wrong usage, bad input or an unreachable model.'

/** Runs the command line and returns its exit code. */
export async function main(argv: string[]): Promise<number> {
  try {
    return await dispatch(
      argv.includes('--optimize') ? ['optimize', ...argv.filter((arg) => arg !== '--optimize')] : argv,
    )
  } catch (error) {
    warn(isTracegateError(error) ? error.message : inspect(error))
    return EXIT_ERROR
  }
}

async function dispatch([name, ...rest]: string[]): Promise<number> {
  if (name === 'help' && rest[0]) return dispatch([rest[0], '--help'])
  if (!name || name === '--help' || name === '-h' || name === 'help') {
    console.log(overview())
    return 0
  }
  const entry = Object.hasOwn(commands, name) && commands[name]
  if (!entry)
    throw new TracegateError(
      'config',
      `There is no command "${name}". ${didYouMean(name, Object.keys(commands))}`,
    )
  const [summary, load] = entry
  const { command } = await load()
  const { usage, example, args: [fewest, most] = [0, Infinity] } = command
  const flags: Record<string, Flag> = { ...command.flags, help: { short: 'h', help: 'Show this help' } }
  const { values, positionals } = parseFlags(rest, flags)
  const [usageLine, exampleLine] = [`Usage: tracegate ${name} ${usage}`, `Example: ${example}`]
  if (values.help) {
    const rows = Object.entries(flags).map(([flag, { short, value, help }]): [string, string] => [
      `${short ? `-${short}, ` : '    '}--${flag}${value ? ` ${value}` : ''}`,
      help,
    ])
    console.log(sections(`${summary}.`, usageLine, columns(rows), exampleLine, EXIT_CODES))
    return 0
  }
  if (positionals.length >= fewest && positionals.length <= most) return command.run(positionals, values)
  const problem = positionals.length > most ? 'Too many arguments' : 'An argument is missing'
  throw new TracegateError('config', sections(`${problem}.`, usageLine, exampleLine))
}

function columns(rows: [string, string][]): string {
  const width = Math.max(...rows.map(([left]) => left.length))
  return rows.map(([left, right]) => `  ${left.padEnd(width)}  ${right}`).join('\n')
}

const overview = (): string =>
  sections(
    'Usage: tracegate COMMAND [flags]',
    columns(Object.entries(commands).map(([name, [summary]]) => [name, summary])),
    'Start with "tracegate init", and run your evals with "vitest run". Every command has --help.',
    EXIT_CODES,
  )
