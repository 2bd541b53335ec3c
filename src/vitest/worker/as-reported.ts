import { createExpect, type TestContext, type TestError } from 'vitest'
import { redactErrors } from './redact-errors.ts'

/**
 * Errors as Vitest would report them, with their diffs, had `test` thrown them. It does not fail.
 * Vitest exports no function for that, but `expect.soft` does it for whichever test it is bound to.
 */
export function asReported(errors: Error[], test: TestContext['task']): TestError[] {
  const standIn: TestContext['task'] = { ...test, result: { state: 'run' } }
  const { soft } = createExpect(standIn)
  for (const error of errors) {
    try {
      soft(error).toSatisfy(() => {
        throw error
      })
    } catch {
      // A value that cannot be printed loses its diff. It must not fail a test whose pass rate is met.
    }
  }
  redactErrors(standIn)
  return standIn.result?.errors ?? []
}
