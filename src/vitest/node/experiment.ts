// How `--optimize`, `confirm` and `mutate` run the user's evals in a silent Vitest.
import type { TestSpecification, Vitest } from 'vitest/node'
import type { Mode } from '../../snapshot/mode.ts'
import { groupBy } from '../../util/group-by.ts'
import { overlayFiles } from '../file-overlay.ts'
import type { Experiment } from '../protocol.ts'
import { evalProjectsOf } from './eval-projects.ts'
import { runQuietly } from './second-vitest.ts'

/** Sets the variables that Vitest's own command sets, for configs that read them. */
export function actAsVitest(): void {
  Object.assign(process.env, { TEST: 'true', VITEST: 'true', NODE_ENV: process.env.NODE_ENV ?? 'test' })
}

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

/** By default it reads the files on disk and writes no snapshot. `address` is the coordinator that keeps the budget. */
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
