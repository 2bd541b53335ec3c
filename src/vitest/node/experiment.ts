// How `--optimize`, `confirm` and `mutate` run the user's evals in a silent Vitest.
import type { TestSpecification, Vitest } from 'vitest/node'
import type { TaskMeta } from '../../report/run/record.ts'
import type { Mode } from '../../snapshot/mode.ts'
import { TracegateError } from '../../util/errors.ts'
import { groupBy } from '../../util/group-by.ts'
import { overlayFiles } from '../file-overlay.ts'
import type { Experiment } from '../protocol.ts'
import { evalProjectsOf } from './eval-projects.ts'
import { runQuietly } from './second-vitest.ts'

export async function evalFiles(vitest: Vitest, filters?: string[]): Promise<TestSpecification[]> {
  const all = await vitest.globTestSpecifications(filters)
  return all.filter(({ project }) => evalProjectsOf(vitest).projects.has(project))
}

/** Selects these tests and no others. They may come from another Vitest on the same config. */
export function onlyTests(
  vitest: Vitest,
  tests: { id: string; project: { name: string }; module: { moduleId: string } }[],
): TestSpecification[] {
  return [...groupBy(tests, ({ project, module }) => project.name + module.moduleId).values()].map((own) => {
    const { project, module } = own[0] as (typeof tests)[number]
    return vitest
      .getProjectByName(project.name)
      .createSpecification(module.moduleId, { testIds: own.map(({ id }) => id) })
  })
}

/** Makes Vite read these files again. */
export function forgetModules(vitest: Vitest, files: string[]): void {
  for (const file of files) vitest.invalidateFile(file.replaceAll('\\', '/'))
}

/** By default, a run uses the files on disk and writes no snapshot. `address` is the coordinator's. */
export async function runExperiment(
  vitest: Vitest,
  specifications: TestSpecification[],
  { mode, address, ...given }: Partial<Experiment> & { mode: Mode; address: string },
): Promise<void> {
  if (!specifications.length) return
  const experiment = { files: {}, prompts: {}, stages: {}, readOnly: true, ...given }
  const show = (files: Experiment['files']): void => {
    overlayFiles(files)
    forgetModules(vitest, Object.keys(experiment.files))
  }
  evalProjectsOf(vitest).send({ mode, experiment, address, isRerun: false, onlyReplays: false })
  show(experiment.files)
  await runQuietly(vitest, specifications).finally(() => show({}))
}

/**
 * Throws a test's error if the prompt cannot have caused it, as with an outage or a spent budget.
 * A prompt can make the agent throw, or leave a matcher nothing to check, so those are ordinary failures.
 */
export function throwIfOutsideError({
  error,
  trials = [],
}: Partial<Pick<TaskMeta, 'error' | 'trials'>>): void {
  if (!error || error.code === 'agent' || (error.code === 'config' && trials.length)) return
  throw new TracegateError(error.code, error.message)
}
