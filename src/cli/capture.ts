import { readFileSync, statSync } from 'node:fs'
import { resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import { readPrompt } from '../agent/prompt.ts'
import type { AnyTool } from '../agent/toolbox.ts'
import type { RunOptions } from '../run/options.ts'
import { outputFile } from '../run/output-file.ts'
import { eventsNamed } from '../trace/events.ts'
import { formatTrace, parseTrace } from '../trace/jsonl.ts'
import { withoutNumbering } from '../trace/redact.ts'
import { type Run, viewRun } from '../trace/view.ts'
import { messageOf, systemCodeOf, TracegateError } from '../util/errors.ts'
import type { Flag, FlagValues } from '../util/flags.ts'
import { isObject } from '../util/json.ts'
import { is } from '../util/options.ts'
import { plural } from '../util/text.ts'
import { EXIT_GATE } from './command.ts'
import { MODEL_FLAGS, modelFrom } from './model-flags.ts'
import { printJson } from './output.ts'
import { defineTraceCommand, type Secrets } from './secrets.ts'

export const AGENT_FLAGS = {
  system: { value: 'PROMPT', short: 's', help: 'The system prompt: its text, or a file' },
  key: { value: 'KEY', help: "The prompt's name in that file, if the file is code, YAML or JSON" },
  tools: { value: 'MODULE', help: 'A module that exports the tools, and optionally setup' },
  'max-turns': { value: 'N', number: is.count, help: "Limit the agent's model calls (default: 10)" },
} as const satisfies Record<string, Flag>

type CaptureFlags = FlagValues<typeof AGENT_FLAGS & typeof MODEL_FLAGS>

export const command = defineTraceCommand({
  usage: '"TASK" -s PROMPT [flags]',
  args: [1, 1],
  example: 'tracegate capture "Where is order A-1001?" -s prompt.md --tools ./tools.js -o run.jsonl',
  flags: {
    ...AGENT_FLAGS,
    ...MODEL_FLAGS,
    output: { value: 'FILE', short: 'o', help: 'Write the trace to a file' },
  },
  async run([task = ''], flags, secrets) {
    const rules = {
      inputs: [...agentFiles(flags), ...secrets.files],
      isOwn: (file: string) => isCaptureOf(secrets.redactor().text(task), file),
    }
    const output = flags.output === undefined ? undefined : await outputFile(flags.output, rules)
    const { events, status, steps } = await captureFromFlags(task, flags, secrets)
    if (output && !output.isStandardOutput) output.write(formatTrace(events))
    else await printJson(formatTrace(events).trimEnd())
    console.error(
      `Captured ${plural(steps.length, 'step')}, status ${status}${flags.output ? `, in ${flags.output}` : ''}.`,
    )
    return status === 'completed' ? 0 : EXIT_GATE
  },
})

/** Whether a file holds only an earlier capture of this task. A snapshot names its task, and a capture does not. */
function isCaptureOf(task: string, file: string): boolean {
  try {
    const events = parseTrace(readFileSync(file, 'utf8'), file)
    const isSnapshot = Boolean(eventsNamed(events, 'trace.start')[0]?.data.task)
    return !isSnapshot && withoutNumbering(viewRun(events).input) === withoutNumbering(task)
  } catch {
    return false
  }
}

/** The files that the agent's flags name. */
export const agentFiles = ({ system = '', tools = '' }: CaptureFlags): string[] =>
  [system, tools].filter(isFile)

export async function captureFromFlags(task: string, flags: CaptureFlags, { redact }: Secrets): Promise<Run> {
  const { captureTrace } = await import('../run/standalone.ts')
  return captureTrace({ ...(await agentFromFlags(flags)), input: task, redact })
}

export async function agentFromFlags(flags: CaptureFlags): Promise<RunOptions<unknown>> {
  return {
    prompt: promptFrom(flags.system ?? '', flags.key),
    model: modelFrom(flags),
    maxTurns: flags['max-turns'],
    ...(flags.tools && (await loadTools(flags.tools))),
  }
}

function promptFrom(value: string, key: string | undefined): RunOptions['prompt'] {
  if (key !== undefined && !value)
    throw new TracegateError('config', '--key needs the file that holds the prompt: -s FILE --key KEY')
  if (key !== undefined) return readPrompt(resolve(value), key)
  // A mistyped path must not become the prompt's text.
  const looksLikePath = /^\S+\.(?:md|txt|prompt)$/.test(value)
  return looksLikePath || isFile(value) ? readPrompt(resolve(value)) : value
}

function isFile(path: string): boolean {
  try {
    return statSync(path).isFile()
  } catch {
    return false
  }
}

async function loadTools(path: string): Promise<Pick<RunOptions<unknown>, 'tools' | 'setup'>> {
  let exported: Record<string, unknown>
  try {
    exported = await import(pathToFileURL(resolve(path)).href)
  } catch (error) {
    const fix =
      systemCodeOf(error) === 'ERR_UNKNOWN_FILE_EXTENSION' ? ' TypeScript needs Node 22.18 or later.' : ''
    throw new TracegateError('config', `Cannot load the tools in ${path}: ${messageOf(error)}.${fix}`)
  }
  const tools = new Set(
    Object.values(exported)
      .flat()
      .filter((value) => isObject(value) && 'run' in value),
  )
  if (!tools.size)
    throw new TracegateError('config', `${path} exports no tool. Export each tool(), or an array of them.`)
  return { tools: [...tools] as AnyTool[], setup: exported.setup as RunOptions<unknown>['setup'] }
}
