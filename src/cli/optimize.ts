import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import colors from 'picocolors'
import { OPTIMIZE_FLAGS, requestFromFlags } from '../optimize/flags.ts'
import { describePlace, PromptFiles } from '../optimize/prompt-file.ts'
import { generateSkill, skillFiles } from '../optimize/skill.ts'
import { optimizePrompt } from '../optimize/standalone.ts'
import { formatIteration, formatOptimization } from '../report/terminal/optimization.ts'
import { TracegateError } from '../util/errors.ts'
import { displayPath, writeAtomically } from '../util/files.ts'
import type { Flag, FlagValues } from '../util/flags.ts'
import { is } from '../util/options.ts'
import { AGENT_FLAGS, agentFiles, agentFromFlags } from './capture.ts'
import { defineCommand, EXIT_GATE } from './command.ts'
import { MODEL_FLAGS } from './model-flags.ts'
import { print } from './output.ts'
import { SECRET_FLAGS, type Secrets, withSecrets } from './secrets.ts'
import { resolveVitest } from './user-vitest.ts'

const VITEST_FLAGS = {
  testNamePattern: { value: 'PATTERN', short: 't', help: 'Only the tests whose names match' },
} as const satisfies Record<string, Flag>

const TASK_FLAGS = {
  task: {
    value: 'TASK',
    help: 'Optimize for one task, with no eval file. The flags below only apply with --task',
  },
  ...AGENT_FLAGS,
  ...MODEL_FLAGS,
  judge: { help: 'Have the model judge each run too' },
  threshold: { value: 'N', number: is.score, help: 'The passing score (default: 75)' },
  redact: SECRET_FLAGS.redact,
  'no-config': SECRET_FLAGS['no-config'],
} as const satisfies Record<string, Flag>

const FLAGS = { ...OPTIMIZE_FLAGS, ...VITEST_FLAGS, config: SECRET_FLAGS.config, ...TASK_FLAGS }
type Flags = FlagValues<typeof FLAGS>

export const command = defineCommand({
  usage: "[FILTER...] [flags]\n\nFILTER is part of an eval file's path, as in Vitest (default: every eval).",
  example: 'tracegate optimize evals/support.eval.ts --max-iterations 3',
  flags: FLAGS,
  run(filters, flags) {
    const stray = flags.task ? (filters[0] ?? given(VITEST_FLAGS, flags)[0]) : given(TASK_FLAGS, flags)[0]
    if (stray)
      throw new TracegateError(
        'config',
        `${stray.split('=')[0]} ${flags.task ? 'does not go' : 'goes only'} with --task.`,
      )
    const { task } = flags
    return task
      ? withSecrets(flags, (secrets) => optimizeOneTask(task, flags, secrets))
      : optimizeEvals(filters, flags)
  },
})

/** Turns the flags of one group back into arguments. */
function given(group: Record<string, Flag>, flags: Flags): string[] {
  return Object.entries(flags).flatMap(([name, value]) =>
    name in group ? (value === true ? `--${name}` : `--${name}=${value}`) : [],
  )
}

async function optimizeEvals(filters: string[], flags: Flags): Promise<number> {
  requestFromFlags(flags)
  const args = [
    'run',
    ...filters,
    ...given({ ...VITEST_FLAGS, config: FLAGS.config }, flags),
    '--',
    '--optimize',
    ...given(OPTIMIZE_FLAGS, flags),
  ]
  const manifest = resolveVitest('vitest/package.json')
  const bin = join(dirname(manifest), JSON.parse(readFileSync(manifest, 'utf8')).bin.vitest)
  const child = spawn(process.execPath, [bin, ...args], { stdio: 'inherit' })
  for (const signal of ['SIGINT', 'SIGTERM'] as const) process.on(signal, () => child.kill(signal))
  const [code] = await once(child, 'exit')
  return code ?? EXIT_GATE
}

async function optimizeOneTask(task: string, flags: Flags, secrets: Secrets): Promise<number> {
  const request = requestFromFlags(flags)
  const { settings, budget, dryRun } = request
  const { prompt, ...agent } = await agentFromFlags(flags)
  if (!prompt) throw new TracegateError('config', '--task needs the prompt to start from: -s PROMPT')
  const files = typeof prompt === 'object' ? new PromptFiles({ prompt }) : undefined
  const skill =
    request.skill && !dryRun
      ? { ...request.skill, name: request.skill.name ?? 'optimized-prompt' }
      : undefined
  if (skill) await skillFiles(skill, agentFiles(flags))
  const interruption = new AbortController()
  process.once('SIGINT', () => interruption.abort())

  const redactor = secrets.redactor()
  const tell = (text: string): Promise<boolean> => print(redactor.text(text))

  console.log('Optimizing on 1 task.')
  const result = await optimizePrompt({
    ...agent,
    ...settings,
    prompt,
    tasks: [task],
    budget,
    redact: secrets.redact,
    judge: flags.judge,
    threshold: flags.threshold,
    saveArtifacts: !dryRun && settings.saveArtifacts !== false,
    signal: interruption.signal,
    onProgress: (line) => void tell(line),
    onIteration: (iteration) => void tell(formatIteration(iteration)),
  })
  await tell(`\n${formatOptimization(redactor.value(result), colors)}\n`)

  if (result.improved && typeof prompt === 'object' && files && !dryRun) {
    files.checkUnedited()
    for (const { file, content } of files.changesFor({ prompt: result.prompt }))
      writeAtomically(file, content)
    console.log(`Updated ${describePlace(prompt)}.`)
  }
  if (skill) console.log(`Wrote ${displayPath(await generateSkill({ ...skill, result }))}.`)
  const final = result.history[result.improved ? (result.confirmation?.iteration ?? 0) : 0]
  return final?.results.every(({ passed }) => passed) ? 0 : EXIT_GATE
}
