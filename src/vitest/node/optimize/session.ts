import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { basename, extname, join, resolve } from 'node:path'
import colors from 'picocolors'
import type { TestCase, TestSpecification, Vitest } from 'vitest/node'
import { type Context, redactorFor } from '../../../capture/context.ts'
import { completerFor } from '../../../capture/standalone.ts'
import { loadModelEnv } from '../../../model/env.ts'
import { clearArtifacts, ignoreInGit, saveArtifacts } from '../../../optimize/artifacts.ts'
import { applyChanges } from '../../../optimize/change-set.ts'
import type { OptimizeRequest } from '../../../optimize/flags.ts'
import { optimize, plannedEvaluations } from '../../../optimize/optimize.ts'
import { DEFAULT_ARTIFACTS_DIR } from '../../../optimize/options.ts'
import { openPrompt } from '../../../optimize/prompt-file.ts'
import { rewrite } from '../../../optimize/rewrite.ts'
import { writeSkill } from '../../../optimize/skill.ts'
import { toSkillName } from '../../../optimize/skill-name.ts'
import { summarize } from '../../../optimize/summary.ts'
import type { OptimizeResult, Propose } from '../../../optimize/types.ts'
import { cacheFolder } from '../../../report/last-run.ts'
import { formatIteration, formatOptimization } from '../../../report/optimization-text.ts'
import { formatSpend } from '../../../report/units.ts'
import { Cancellation } from '../../../util/deadline.ts'
import { digest } from '../../../util/digest.ts'
import { isTracegateError, TracegateError } from '../../../util/errors.ts'
import { displayPath, readIfExists, writeAtomically } from '../../../util/files.ts'
import { plural, printable } from '../../../util/text.ts'
import type { Coordinator } from '../coordinator.ts'
import type { PluginOptions } from '../options.ts'
import { say } from '../output.ts'
import { Lab } from './lab.ts'
import { TestEvaluator, type TestTask } from './test-evaluator.ts'

const MOVE_TO_FILE = `Move the prompt to a file, and load it with prompt: prompt('./my-prompt.md').`

export interface SessionOptions {
  vitest: Vitest
  /** The eval files that the user's filters chose. */
  selected: readonly TestSpecification[]
  options: PluginOptions
  request: OptimizeRequest
  coordinator: Coordinator
}

interface Target {
  file: string
  tasks: TestTask[]
  /** Tests that a filter left out. They use the prompt too, so they must not break. */
  protectedTasks: TestTask[]
  artifacts: string
}

/** `--optimize`: one prompt file after another. A refusal or an outage is printed, and fails the run. */
export async function optimizeEvals(session: SessionOptions): Promise<void> {
  let lab: Lab | undefined
  try {
    lab = await Lab.open(session.vitest, session.coordinator.address)
    for (const target of await findTargets(lab, session)) {
      const { stopReason, confirmation } = await optimizeFile(target, lab, session)
      if (stopReason === 'budget' && !confirmation) break
    }
  } catch (error) {
    if (!isTracegateError(error)) throw error
    session.vitest.logger.error(colors.red(`\n${printable(error.message)}`))
    process.exitCode = 1
  } finally {
    await lab?.close()
  }
}

async function findTargets(lab: Lab, { vitest, selected, request }: SessionOptions): Promise<Target[]> {
  const tests = await lab.survey()
  const ids = await lab.select(selected, vitest, tests)
  const promptsOf = (test: TestCase): string[] => Object.keys(test.meta().tracegateSubject?.prompts ?? {})
  const chosen = tests.filter(({ id }) => ids.has(id))
  const files = [...new Set(chosen.flatMap(promptsOf))].sort()
  const inline = chosen.filter((test) => !promptsOf(test).length)
  if (!chosen.length)
    throw new TracegateError('config', '--optimize found no eval to run. Check the filters.')
  if (!files.length)
    throw new TracegateError(
      'config',
      `--optimize rewrites prompt files, and "${inline[0]?.fullName}" has an inline prompt or none. ${MOVE_TO_FILE}`,
    )
  const failing = inline.find((test) => !test.ok())
  if (failing)
    say(vitest, printable(`"${failing.fullName}" has an inline prompt, so it is left out. ${MOVE_TO_FILE}`))

  const { artifactsDir = DEFAULT_ARTIFACTS_DIR, saveArtifacts: saves = true } = request.settings
  const artifacts = resolve(vitest.config.root, artifactsDir)
  if (saves && !request.dryRun) {
    ignoreInGit(artifacts)
    clearArtifacts(artifacts)
  }
  const toTask = (test: TestCase): TestTask => ({
    input: '',
    ...test.meta().tracegateSubject,
    name: test.fullName,
    test,
  })
  return files.map((file, index) => {
    const users = tests.filter((test) => promptsOf(test).includes(file))
    return {
      file,
      tasks: users.filter(({ id }) => ids.has(id)).map(toTask),
      protectedTasks: users.filter(({ id }) => !ids.has(id)).map(toTask),
      artifacts: files.length > 1 ? join(artifacts, `prompt_${index + 1}`) : artifacts,
    }
  })
}

async function optimizeFile(target: Target, lab: Lab, session: SessionOptions): Promise<OptimizeResult> {
  const { vitest, options, coordinator } = session
  const { settings, dryRun, skill } = session.request
  const { root, mode } = vitest.config
  const { file, tasks, protectedTasks } = target
  const shown = displayPath(file, root)
  const prompt = openPrompt(file)
  const context: Context = {
    ...options,
    root,
    env: loadModelEnv(root, mode),
    limits: coordinator.ledger,
    cancellation: new Cancellation(),
  }
  const model = settings.model ?? options.model ?? tasks[0]?.test.meta().tracegateSubject?.model
  const redactor = redactorFor(context, model)
  const tell = (text: string): void => say(vitest, redactor.text(text))

  const planned = plannedEvaluations({ ...settings, tasks, protectedTasks })
  const trials = Math.max(...[...tasks, ...protectedTasks].map((task) => task.trials ?? 1))
  const each = trials > 1 ? ` of up to ${trials} trials each, ${planned * trials} in all` : ''
  const others = protectedTasks.length ? `, and ${protectedTasks.length} more that must not break` : ''
  tell(
    `\n${colors.bold(`Optimizing ${shown}`)} on ${plural(tasks.length, 'test')}${others}. Planned: up to ${plural(planned, 'run')}${each}.`,
  )

  const workFolder = dryRun
    ? mkdtempSync(join(tmpdir(), 'tracegate-'))
    : join(cacheFolder(root), 'optimize', digest(`${shown}\n${prompt.text}`))
  let isResumable = !dryRun
  try {
    const onProgress = (phase: string, runs: number): void =>
      tell(colors.dim(`  ${phase}: ${plural(runs, 'run')} so far, ${formatSpend(coordinator.ledger.spent)}`))
    const evaluator = new TestEvaluator({ lab, root, promptFile: file, workFolder, dryRun, onProgress })
    const complete = settings.propose ? undefined : completerFor(model, context)
    const result = await optimize({
      ...settings,
      prompt: prompt.text,
      tasks,
      protectedTasks,
      concurrency: Infinity,
      cancellation: context.cancellation,
      evaluate: (request) => evaluator.evaluate({ ...request, task: request.task as TestTask }),
      propose: remembered(
        settings.propose ?? ((request) => rewrite(request, complete as NonNullable<typeof complete>)),
        workFolder,
        redactor,
      ),
      onIteration(iteration) {
        tell(formatIteration(iteration))
        return settings.onIteration?.(iteration)
      },
    })
    tell(`\n${formatOptimization(result, colors)}\n`)

    if (!dryRun && settings.saveArtifacts !== false) saveArtifacts(target.artifacts, result, redactor, shown)
    if (result.improved && !dryRun) {
      const snapshots = evaluator.snapshotsOf(result.prompt)
      applyChanges(root, [...snapshots, prompt.replacement(result.prompt)])
      tell(`Updated ${shown} and ${plural(snapshots.length, 'snapshot')}. Review them with: git diff`)
    } else tell(`${shown} is unchanged${dryRun ? ' (dry run)' : ''}.`)
    if (skill && !dryRun) {
      const suffix =
        basename(target.artifacts).startsWith('prompt_') && skill.name ? `-${basename(target.artifacts)}` : ''
      const name = toSkillName(`${skill.name ?? `${basename(file, extname(file))}-prompt`}${suffix}`)
      const written = writeSkill(redactor.value(summarize(result, shown)), {
        name,
        outputDir: resolve(root, skill.outputDir ?? 'skills'),
      })
      tell(`Wrote ${displayPath(written, root)}.`)
    }

    isResumable &&= result.stopReason === 'budget' && !result.confirmation
    if (isResumable)
      tell('Run it again to continue: what was paid for is kept. --max-calls raises the budget.')
    return result
  } finally {
    if (!isResumable) rmSync(workFolder, { recursive: true, force: true })
  }
}

/** Keeps each proposal beside the recordings, so that a resumed run takes the same path and pays for none twice. */
function remembered(propose: Propose, folder: string, redactor: ReturnType<typeof redactorFor>): Propose {
  const attempts = new Map<number, number>()
  return async (request) => {
    const { iteration, prompt, feedback } = request
    const attempt = (attempts.get(iteration) ?? 0) + 1
    attempts.set(iteration, attempt)
    const file = join(folder, `proposal-${iteration}-${attempt}-${digest(prompt + feedback)}.json`)
    const saved = readIfExists(file)
    redactor.text(prompt)
    if (saved) return redactor.restore(JSON.parse(saved))
    const proposal = await propose(request)
    writeAtomically(file, JSON.stringify(redactor.value(proposal ?? null)))
    return proposal
  }
}
