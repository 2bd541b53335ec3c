import type { TestError } from 'vitest'
import type { TestCase, TestModule, TestSuite } from 'vitest/node'

export const testsIn = (module: TestModule | undefined): TestCase[] => [
  ...(module?.children.allTests() ?? []),
]

/** A file's errors that belong to no test: those from loading it, `beforeAll` and `afterAll`. */
export const suiteErrors = (module: TestModule | undefined): TestError[] =>
  module ? [module, ...module.children.allSuites()].flatMap((suite) => suite.errors()) : []

export const allErrors = (module: TestModule): TestError[] => [
  ...suiteErrors(module),
  ...testsIn(module).flatMap((test) => test.result().errors ?? []),
]

export function namesOf(task: TestCase | TestSuite): string[] {
  return task.parent.type === 'module' ? [task.name] : [...namesOf(task.parent), task.name]
}

/** The snapshots that a test has just recorded. */
export const recordedBy = (test: TestCase): string[] =>
  (test.meta().tracegate?.trials ?? []).flatMap(({ source, file }) => (source === 'recorded' ? file : []))
