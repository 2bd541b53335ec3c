import type { TestModule, Vitest } from 'vitest/node'
import type { EvalMutation } from '../../mutate/types.ts'
import { messageOf, TracegateError } from '../../util/errors.ts'
import { displayPath } from '../../util/files.ts'
import { evalProjectsOf, REPLAY } from './eval-projects.ts'
import { evalFiles } from './experiment.ts'
import { inVitest, runQuietly } from './second-vitest.ts'
import { suiteErrors, testsIn } from './tests.ts'

export interface MutationRun {
  evals: EvalMutation[]
  /** How many tests call `captureTrace` themselves. Their assertions cannot run without their agent. */
  plainTests: number
  /** The errors that stopped a file or task from being checked, such as a stale snapshot. */
  errors: string[]
}

/** Replays the evals in a silent Vitest, whose workers plant the faults. */
export function mutateEvals(filters: string[], seed: number, config?: string): Promise<MutationRun> {
  return inVitest({ config }, async (vitest) => {
    const specifications = await evalFiles(vitest, filters)
    if (!specifications.length)
      throw new TracegateError(
        'config',
        filters.length
          ? `No eval file matches ${filters.join(' or ')}.`
          : 'No eval file was found. Run this beside a Vitest config that has the tracegate() plugin.',
      )
    evalProjectsOf(vitest).send({ ...REPLAY, mutation: { seed } })
    const { unhandledErrors } = await runQuietly(vitest, specifications)
    const modules = specifications
      .sort((a, b) => (a.moduleId < b.moduleId ? -1 : 1))
      .flatMap(({ testModule }) => testModule ?? [])
    const tests = modules.flatMap(testsIn)
    return {
      evals: modules.flatMap(({ children }) =>
        [...children.allSuites()].flatMap((suite) => suite.meta().tracegateMutation ?? []),
      ),
      plainTests: tests.filter((test) => test.meta().tracegate && !test.meta().snapshotStem).length,
      errors: [...modules.flatMap((module) => errorsOf(module, vitest)), ...unhandledErrors.map(messageOf)],
    }
  })
}

function errorsOf(module: TestModule, { config }: Vitest): string[] {
  const file = displayPath(module.moduleId, config.root)
  const ofTasks = [...module.children.allTests('failed')].flatMap((test) => {
    const { snapshotStem, tracegate } = test.meta()
    // A task has no record if it never began, as when a hook threw.
    return snapshotStem ? (tracegate ? (tracegate.error ?? []) : (test.result().errors ?? [])) : []
  })
  return [...suiteErrors(module), ...ofTasks].map(({ message }) => `${file}: ${message}`)
}
