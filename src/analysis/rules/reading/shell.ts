import type { ToolCall } from '../../../trace/view.ts'
import { asObject, isObject } from '../../../util/json.ts'
import { once } from '../../../util/once.ts'

const COMMAND_KEYS = ['command', 'cmd', 'commands', 'script']
const MAX_COMMAND_LENGTH = 2000
const EDGE_LENGTH = 300

/** Read-only programs, and read-only subcommands of tools such as git and kubectl. */
const LOOKING = new Set(
  `cat ls ll dir grep egrep rg ag find fd head tail less more wc pwd cd echo printf which whoami date df du free ps top stat file tree diff sort uniq cut
  awk sed nl jq env uname uptime dig ping lsof netstat ss status log logs show describe get list view blame inspect journalctl`.split(
    /\s+/,
  ),
)
const WITH_SUBCOMMANDS = new Set('git kubectl docker npm pnpm yarn pip systemctl helm gh'.split(' '))
/** `env` runs the command that follows its settings. */
const ENV_PREFIX = /^env(?:\s+\w+=\S*)*\s+(?=[\w./])/
const WRITES_FILE = /(?<![\d&=-])>>?\s*(?!\/dev\/|&)[\w"'./~$]|\bsed (?:-\w+ )*-i|\s-(?:delete|exec)\b/
const EXIT_CODE =
  /\b(?:exit(?:ed)?[ _]?(?:with )?(?:code|status)?|return[ _]?code|rc)["']?[ :=>(]{1,4}(-?\d{1,3})\b/gi

/** The command line of a call of a shell, or the subcommand of a tool such as an editor. */
export function commandOf({ name, input }: ToolCall): string | undefined {
  const { args } = asObject(input)
  if (args && !isObject(args) && WITH_SUBCOMMANDS.has(name))
    return [name, args].flat().join(' ').slice(0, MAX_COMMAND_LENGTH)
  const command = COMMAND_KEYS.map((key) => asObject(input)[key]).find(Boolean)
  if (!command || isObject(command)) return undefined
  return [command].flat().join(' ').slice(0, MAX_COMMAND_LENGTH)
}

/** Whether a command line is read-only. */
export function onlyLooks(command: string): boolean {
  const bare = command.replace(/"[^"]*"|'[^']*'/g, '""')
  return (
    !WRITES_FILE.test(bare) &&
    bare.split(/&&|\|\|?|[;\n]/).every((part) => {
      const [program = '', subcommand = ''] = part.trim().replace(ENV_PREFIX, '').split(/\s+/, 2)
      return !program || LOOKING.has(WITH_SUBCOMMANDS.has(program) ? subcommand : program)
    })
  )
}

/** Whether a command line ends in a program such as grep, for which exit code 1 is not a failure. */
export const isSearch = (command: string): boolean =>
  /(?:^|&&|[|;\n])\s*(?:git |xargs )?(?:[ef]?grep|rg|ag|diff|cmp|which|pgrep)\b[^|;&\n]*$/.test(
    command.trim().replace(/"[^"]*"|'[^']*'/g, '""'),
  )

export const writesFile = (command: string): boolean => WRITES_FILE.test(command)

/** The exit code that a result reports, at its start or its end. */
export const exitCodeOf = once(({ outputText: text }: ToolCall): number | undefined => {
  const [first] = text.slice(0, EDGE_LENGTH / 5).matchAll(EXIT_CODE)
  const code = (first ?? [...text.slice(-EDGE_LENGTH).matchAll(EXIT_CODE)].at(-1))?.[1]
  return code === undefined ? undefined : Number(code)
})
