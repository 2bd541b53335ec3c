import type { TestCase, TestModule } from 'vitest/node'
import type { TaskRecord } from '../../report/run/record.ts'
import { displayPath } from '../../util/files.ts'
import type { failureReader } from './failures.ts'
import { namesOf } from './obsolete.ts'

/** The suites around a test, without its variant's. */
export const evalNameOf = (test: TestCase): string =>
  namesOf(test)
    .slice(0, test.meta().tracegate?.variant ? -2 : -1)
    .join(' > ')

/** The tests that captured a trace, or tried to. */
export function taskRecords(
  modules: readonly TestModule[],
  root: string,
  read: ReturnType<typeof failureReader>,
): TaskRecord[] {
  return modules
    .toSorted((a, b) => (a.moduleId < b.moduleId ? -1 : 1))
    .flatMap((module) => {
      const file = displayPath(module.moduleId, root)
      return [...module.children.allTests()].flatMap((test) => {
        const { tracegate: meta, tracegateErrors, tracegateTrialErrors } = test.meta()
        const { state, errors } = test.result()
        const tolerated = state === 'skipped' ? meta?.tolerated : undefined
        if (!meta || !(tolerated || state === 'passed' || state === 'failed')) return []
        return {
          ...meta,
          trials: meta.trials.map((record) => {
            const own = tracegateTrialErrors?.[record.trial ?? 0]
            return own ? { ...record, errors: read(own) } : record
          }),
          tolerated,
          file,
          eval: evalNameOf(test) || file,
          task: test.name,
          passed: state === 'passed',
          // A test that passed on a retry keeps the errors of its first attempts.
          failures: state === 'passed' ? undefined : read(tolerated ? tracegateErrors : errors),
        }
      })
    })
}
