import { resolve } from 'node:path'
import type { TestSpecification } from 'vitest/node'
import type { RunResult } from '../../../confirm/types.ts'
import type { TaskMeta } from '../../../report/run/record.ts'
import { displayPath } from '../../../util/files.ts'
import { failureReader } from '../failures.ts'
import { evalNameOf } from '../task-records.ts'

/** A test that captured a trace, as one run of one side left it. The files of its `trials` are absolute paths. */
export interface SideTest extends RunResult, Pick<TaskMeta, 'trials' | 'error' | 'fails'> {
  /** The same for one test on both sides. */
  key: string
  id: string
  project: { name: string }
  module: { moduleId: string }
  /** Its eval file, from the root. */
  file: string
  eval: string
  task: string
  variant?: string
  promptFiles: string[]
}

export function sideTests(specifications: TestSpecification[], root: string): SideTest[] {
  const read = failureReader(root, (code) => code)
  return specifications.flatMap(({ project, moduleId, testModule }) =>
    [...(testModule?.children.allTests() ?? [])].flatMap((test) => {
      const { tracegate: meta, tracegateDescription } = test.meta()
      if (!meta) return []
      const file = displayPath(moduleId, root)
      return {
        key: JSON.stringify([project.name, file, test.fullName]),
        id: test.id,
        project: { name: project.name },
        module: { moduleId },
        file,
        eval: evalNameOf(test) || file,
        task: test.name,
        variant: meta.variant?.name,
        passed: test.result().state === 'passed',
        failedChecks: [
          // An assertion is known by its line of code, since its message quotes the run.
          ...read(test.result().errors).map(({ at }) => at?.code ?? ''),
          ...meta.trials.flatMap(({ failedCheck }) => failedCheck ?? []),
        ],
        promptFiles: [...new Set(tracegateDescription?.prompts.map((prompt) => prompt.file))],
        trials: meta.trials.map((trial) => ({ ...trial, file: resolve(root, trial.file) })),
        error: meta.error,
        fails: meta.fails,
      }
    }),
  )
}
