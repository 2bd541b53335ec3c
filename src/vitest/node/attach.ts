import type { TestProject, Vitest } from 'vitest/node'
import { briefingOf } from './briefing.ts'
import { includeEvalsWhenInputsChange } from './changed.ts'
import { isLab } from './optimize/lab-mark.ts'
import type { PluginOptions } from './options.ts'
import { TracegateReporter } from './reporter.ts'

/** Ties an evals project to its Vitest. A monorepo may have several, which share one reporter and one budget. */
export async function attach(vitest: Vitest, project: TestProject, options: PluginOptions): Promise<void> {
  const briefing = briefingOf(vitest)
  const isFirst = !briefing.projects.size
  briefing.projects.set(project, options)
  if (isLab(vitest)) return
  if (isFirst) vitest.config.reporters.push(new TracegateReporter(vitest, options))
  // `vitest list` collects tests without starting a run.
  briefing.send({ mode: 'replay', isRerun: false, onlyReplays: true, address: '' })
  await includeEvalsWhenInputsChange(vitest, project)
}
