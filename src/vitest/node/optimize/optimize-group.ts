import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import colors from 'picocolors'
import type { TestSpecification, Vitest } from 'vitest/node'
import { applyChanges } from '../../../optimize/change-set.ts'
import type { OptimizeRequest } from '../../../optimize/flags.ts'
import { optimize } from '../../../optimize/optimize.ts'
import { describePlace } from '../../../optimize/prompt-file.ts'
import { remembered } from '../../../optimize/remembered.ts'
import { rewriterFor } from '../../../optimize/rewrite.ts'
import { writeSkill } from '../../../optimize/skill.ts'
import { summarize } from '../../../optimize/summary.ts'
import type { OptimizeResult, Prompts } from '../../../optimize/types.ts'
import { loadModelEnv } from '../../../providers/model-env.ts'
import { cacheFolder } from '../../../report/run/last-run.ts'
import { formatIteration, formatOptimization } from '../../../report/terminal/optimization.ts'
import { formatSpend } from '../../../report/units.ts'
import { type RunEnvironment, redactorFor } from '../../../run/environment.ts'
import { Cancellation } from '../../../util/deadline.ts'
import { digest } from '../../../util/digest.ts'
import { displayPath } from '../../../util/files.ts'
import { plural } from '../../../util/text.ts'
import type { WorkerSettings } from '../../protocol.ts'
import type { Coordinator } from '../coordinator.ts'
import { evalProjectsOf } from '../eval-projects.ts'
import { forgetModules } from '../experiment.ts'
import type { PluginOptions } from '../options.ts'
import { say } from '../output.ts'
import type { InnerVitest } from './inner-vitest.ts'
import type { Outputs } from './outputs.ts'
import { type PromptTarget, type TestTask, testEvaluator } from './test-evaluator.ts'

export interface SessionOptions {
  vitest: Vitest
  /** The eval files that the user's filters chose. */
  selected: readonly TestSpecification[]
  options: PluginOptions
  request: OptimizeRequest
  coordinator: Coordinator
}

export async function optimizeGroup(
  target: PromptTarget & Outputs,
  inner: InnerVitest,
  session: SessionOptions,
): Promise<OptimizeResult> {
  const { vitest, coordinator } = session
  const { settings, dryRun } = session.request
  const { root } = vitest.config
  const { group, files, tasks, protectedTasks } = target
  const describe = (names: string[]): string =>
    Object.entries(group)
      .flatMap(([name, place]) => (names.includes(name) ? describePlace(place, root) : []))
      .join(', ')
  const names = Object.keys(group)
  const shown = describe(names)
  const [first = ''] = names
  const given = names.length > 1 ? { prompts: files.texts } : { prompt: files.texts[first] }
  const textsOf = ({ prompt, prompts }: { prompt: string; prompts?: Prompts }): Prompts =>
    prompts ?? { [first]: prompt }
  // In a monorepo, the model, key and secrets are those of the prompt's own package.
  const { project } = (tasks[0] as TestTask).test
  const options = evalProjectsOf(project.vitest).projects.get(project) ?? {}
  const { envDirectory, envMode } = project.config.environmentOptions.tracegate as WorkerSettings['envFiles']
  const environment: RunEnvironment = {
    ...options,
    root,
    env: loadModelEnv(envDirectory, envMode),
    limits: coordinator.ledger,
    cancellation: new Cancellation(),
  }
  const model = settings.model ?? options.model ?? tasks[0]?.test.meta().tracegateDescription?.model
  const redactor = redactorFor(environment, model)
  const tell = (text: string): void => say(vitest, redactor.text(text))

  tell(`\n${colors.bold(`Optimizing ${shown}`)} on ${describeTests(target)}`)

  const workFolder = dryRun
    ? mkdtempSync(join(tmpdir(), 'tracegate-'))
    : join(cacheFolder(root), 'optimize', digest([shown, ...Object.values(files.texts)].join('\n')))
  let isResumable = !dryRun
  try {
    const onProgress = (phase: string, runs: number): void =>
      tell(colors.dim(`  ${phase}: ${plural(runs, 'run')} so far, ${formatSpend(coordinator.ledger.spent)}`))
    const evaluator = testEvaluator(target, inner, { workFolder, dryRun, onProgress })

    const result = await optimize({
      ...settings,
      ...given,
      tasks,
      protectedTasks,
      concurrency: Infinity,
      cancellation: environment.cancellation,
      evaluate: (request) =>
        evaluator.evaluate({ ...request, task: request.task as TestTask, texts: textsOf(request) }),
      ledger: coordinator.ledger,
      isRecorded: (task) => isRecorded(task as TestTask),
      onProgress(line) {
        tell(line)
        settings.onProgress?.(line)
      },
      rewriter: remembered(settings.propose ?? rewriterFor(model, environment), workFolder, () =>
        redactorFor(environment, model),
      ),
      onIteration(iteration) {
        tell(formatIteration(iteration))
        return settings.onIteration?.(iteration)
      },
    })
    tell(`\n${formatOptimization(result, colors)}\n`)

    const unused = names.filter((name) => !target.reaching.has(name))
    if (unused.length && unused.length < names.length)
      tell(
        colors.yellow(
          `No run gave ${describe(unused)} to a model. Check that the agent uses the prompts that the eval names.`,
        ),
      )

    await target.saveArtifacts?.(result, redactor, shown)
    if (result.improved && !dryRun) {
      const texts = textsOf(result)
      const snapshots = evaluator.snapshotsOf(texts)
      const changes = files.changesFor(texts)
      files.checkUnedited()
      applyChanges(root, [...snapshots, ...changes])
      forgetModules(
        vitest,
        changes.map(({ file }) => file),
      )
      const changed = describe(names.filter((name) => texts[name] !== files.texts[name]))
      tell(`Updated ${changed} and ${plural(snapshots.length, 'snapshot')}. Review them with: git diff`)
    } else tell(`${shown} ${names.length > 1 ? 'are' : 'is'} unchanged${dryRun ? ' (dry run)' : ''}.`)
    if (target.skill) {
      const written = await writeSkill(redactor.value(summarize(result, shown)), target.skill)
      tell(`Wrote ${displayPath(written, root)}.`)
    }

    isResumable &&= result.stopReason === 'budget' && !result.improved
    if (isResumable && !result.shortfall)
      tell('Run it again to continue. Finished model calls are reused, and --max-calls raises the budget.')
    return result
  } finally {
    if (!isResumable) rmSync(workFolder, { recursive: true, force: true })
  }
}

function isRecorded({ test }: TestTask): boolean {
  const { trials = [], error } = test.meta().tracegate ?? {}
  return trials.length > 0 && !error
}

function describeTests({ tasks, protectedTasks }: PromptTarget): string {
  const trials = Math.max(...[...tasks, ...protectedTasks].map((task) => task.trials ?? 1))
  const each = trials > 1 ? ` A run of a test has up to ${trials} trials.` : ''
  const others = protectedTasks.length ? `, and ${protectedTasks.length} more that must not break` : ''
  return `${plural(tasks.length, 'test')}${others}.${each}`
}
