import { createExpect, type TestContext, type TestError } from 'vitest'
import { detachedCopy } from '../internals.ts'
import { redactErrors } from './redact-errors.ts'

/**
 * What Vitest would report, with the diff, had `test` thrown `error`. The test does not fail.
 * Vitest exports no function for that, but `expect.soft` does it for whichever test it is bound to.
 */
export function asReported(error: Error, test: TestContext['task']): TestError[] {
  const errors: TestError[] = []
  const copy = detachedCopy(test, errors)
  const { soft } = createExpect(copy)
  try {
    soft(error).toSatisfy(() => {
      throw error
    })
  } catch {
    // A value that cannot be printed loses its diff. It must not fail a test whose pass rate is met.
  }
  redactErrors(copy)
  return errors
}
