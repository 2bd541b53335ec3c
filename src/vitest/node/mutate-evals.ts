import type { TestModule, Vitest } from 'vitest/node'
import type { EvalMutation } from '../../mutate/types.ts'
import { messageOf, TracegateError } from '../../util/errors.ts'
import { displayPath } from '../../util/files.ts'
import { evalProjectsOf, REPLAY } from './eval-projects.ts'
import { actAsVitest, evalFiles } from './experiment.ts'
import { silentVitest } from './second-vitest.ts'
import { suiteErrors } from './suite-errors.ts'

export interface MutationRequest {
  filters: string[]
  config: string | undefined
  seed: number
}

export interface MutationRun {
  evals: EvalMutation[]
  /** How many tests call `captureTrace` themselves. Their assertions cannot be run apart from their agent. */
  plainTests: number
  /** What kept a file or a task from being checked at all, such as a stale snapshot. */
  errors: string[]
}

/** Replays the evals in a silent Vitest, whose workers plant the faults. */
export async function mutateEvals({ filters, config, seed }: MutationRequest): Promise<MutationRun> {
  actAsVitest()
  const vitest = await silentVitest({ config })
  // A task that fails is no failure of this command.
  const { exitCode } = process
  try {
    const specifications = await evalFiles(vitest, filters)
    if (!specifications.length)
      throw new TracegateError(
        'config',
        filters.length
          ? `No eval file matches ${filters.join(' or ')}.`
          : 'No eval file was found. Run this beside a Vitest config that has the tracegate() plugin.',
      )
    evalProjectsOf(vitest).send({ ...REPLAY, mutation: { seed } })
    const { unhandledErrors } = await vitest.runTestSpecifications(specifications)
    const modules = specifications
      .sort((a, b) => (a.moduleId < b.moduleId ? -1 : 1))
      .flatMap(({ testModule }) => testModule ?? [])
    const tests = modules.flatMap(({ children }) => [...children.allTests()])
    return {
      evals: modules.flatMap(({ children }) =>
        [...children.allSuites()].flatMap((suite) => suite.meta().tracegateMutation ?? []),
      ),
      plainTests: tests.filter((test) => test.meta().tracegate && !test.meta().snapshotStem).length,
      errors: [...modules.flatMap((module) => errorsOf(module, vitest)), ...unhandledErrors.map(messageOf)],
    }
  } finally {
    await vitest.close()
    process.exitCode = exitCode
  }
}

function errorsOf(module: TestModule, { config }: Vitest): string[] {
  const file = displayPath(module.moduleId, config.root)
  const ofTasks = [...module.children.allTests('failed')].flatMap((test) => {
    const { snapshotStem, tracegate } = test.meta()
    // A task with no record never began, as after a hook that threw, so Vitest's errors are used.
    return snapshotStem ? (tracegate ? (tracegate.error ?? []) : (test.result().errors ?? [])) : []
  })
  return [...suiteErrors(module), ...ofTasks].map(({ message }) => `${file}: ${message}`)
}
