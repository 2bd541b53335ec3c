import type { TestProject, Vitest } from 'vitest/node'
import { includeEvalsWhenInputsChange } from './changed.ts'
import { evalProjectsOf } from './eval-projects.ts'
import { settleExclude } from './exclude.ts'
import { innerMarkOf } from './inner-mark.ts'
import type { PluginOptions } from './options.ts'
import { TracegateReporter } from './reporter.ts'

/** Ties an evals project to its Vitest. A monorepo may have several, which share one reporter and one budget. */
export async function attach(vitest: Vitest, project: TestProject, options: PluginOptions): Promise<void> {
  const evals = evalProjectsOf(vitest)
  const isFirst = !evals.projects.size
  evals.projects.set(project, options)
  const mark = innerMarkOf(vitest)
  // Replay-only defaults, for `vitest list` and `tracegate mutate`,
  // where no reporter sends the workers settings.
  evals.send({ mode: 'replay', isRerun: false, onlyReplays: true, address: '', ...mark?.api })
  if (isFirst && !mark) vitest.config.reporters.push(new TracegateReporter(vitest, options))
  evals.excluded.push(...(await settleExclude(project)))
  if (!mark) await includeEvalsWhenInputsChange(vitest, project)
}
