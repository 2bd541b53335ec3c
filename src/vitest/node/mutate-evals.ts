import type { createVitest, TestModule, Vitest } from 'vitest/node'
import type { EvalMutation } from '../../mutate/types.ts'
import { messageOf, TracegateError } from '../../util/errors.ts'
import { displayPath } from '../../util/files.ts'
import { innerMark } from './inner-mark.ts'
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
export async function mutateEvals(
  create: typeof createVitest,
  { filters, config, seed }: MutationRequest,
): Promise<MutationRun> {
  // As Vitest's own command sets them, for configs that read them.
  Object.assign(process.env, { TEST: 'true', VITEST: 'true', NODE_ENV: process.env.NODE_ENV ?? 'test' })
  const vitest = await create(
    'test',
    {
      config,
      watch: false,
      bail: 0,
      update: 'none',
      cache: false,
      coverage: { enabled: false },
      reporters: [{}],
    },
    { logLevel: 'error', plugins: [innerMark({ seed })] },
  )
  // A task that fails is no failure of this command.
  const { exitCode } = process
  try {
    const all = await vitest.globTestSpecifications(filters)
    const specifications = all.filter(({ project }) => project.getProvidedContext().tracegate)
    if (!specifications.length)
      throw new TracegateError(
        'config',
        filters.length
          ? `No eval file matches ${filters.join(' or ')}.`
          : 'No eval file was found. Run this beside a Vitest config that has the tracegate() plugin.',
      )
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
