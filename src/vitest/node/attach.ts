import type { TestProject } from 'vitest/node'
import { collectByRunning, flagsOf, shareGlobalSetup } from '../internals.ts'
import { includeEvalsWhenInputsChange } from './changed.ts'
import { evalProjectsOf, REPLAY } from './eval-projects.ts'
import { excludeNested, settleExclude } from './exclude.ts'
import { optionsIn, type PluginOptions } from './options.ts'
import { TracegateReporter } from './reporter.ts'
import { INNER_MARK } from './second-vitest.ts'

/** Registers an evals project with its Vitest. A monorepo may have several, which share one reporter and one budget. */
export async function attach(project: TestProject, own: PluginOptions): Promise<void> {
  const { vitest } = project
  const evals = evalProjectsOf(vitest)
  // The root's secrets are hidden even in a package that has the plugin itself.
  const { redact = [] } = optionsIn(vitest.vite.config.plugins) ?? {}
  const options = { ...own, redact: [...new Set([...redact, ...(own.redact ?? [])])] }
  const isFirst = !evals.projects.size
  evals.projects.set(project, options)
  // V8's coverage is less precise on cached code.
  Object.assign(project.config.environmentOptions?.tracegate ?? {}, {
    cachesCode: !vitest.config.coverage.enabled,
  })
  const isInner = vitest.vite.config.plugins.some(({ name }) => name === INNER_MARK.name)
  evals.send(REPLAY)
  if (isFirst && !isInner) vitest.config.reporters.push(new TracegateReporter(vitest, options))
  collectByRunning(
    vitest,
    (other) => evalProjectsOf(vitest).projects.has(other),
    () => evalProjectsOf(vitest).send(REPLAY),
  )
  obeyFlags(project)
  setUpOnce(project)
  evals.excluded.push(...(await settleExclude(project)))
  await excludeNested([...evals.projects.keys()])
  if (!isInner) await includeEvalsWhenInputsChange(vitest, project)
}

/** Vitest does not pass these flags on to a project that extends the config. */
function obeyFlags({ config, vitest }: TestProject): void {
  const flags = flagsOf(vitest)
  if (flags.execArgv) config.execArgv = vitest.config.execArgv
  if (flags.hookTimeout !== undefined) config.hookTimeout = vitest.config.hookTimeout
  const { maxWorkers } = config
  // A limit of 1 may come from `fileParallelism: false`, which the flag does not override.
  if (!flags.maxWorkers || maxWorkers === 1) return
  // Vitest refuses to run projects whose limits differ, so those that shared one must still do so.
  for (const other of [config, ...vitest.projects.map((own) => own.config)])
    if (other.maxWorkers === maxWorkers) other.maxWorkers = vitest.config.maxWorkers
}

/** Keeps setup files from running twice. Vitest already runs the global setup of the root and of unit tests. */
function setUpOnce(project: TestProject): void {
  const { config, vitest } = project
  config.setupFiles = [...new Set(config.setupFiles)]
  config.globalSetup = [config.globalSetup].flat().filter((file) => !vitest.config.globalSetup.includes(file))
  const [file] = config.globalSetup
  const unitTests = vitest.projects.find(
    (other) =>
      file &&
      other !== project &&
      other.config.root === config.root &&
      other.config.globalSetup.includes(file),
  )
  if (unitTests) shareGlobalSetup(unitTests, project)
}
