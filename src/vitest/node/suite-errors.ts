import type { TestError } from 'vitest'
import type { TestModule } from 'vitest/node'

/** The errors of a file that belong to no test: those of loading it, and of `beforeAll` and `afterAll`. */
export const suiteErrors = (module: TestModule): TestError[] =>
  [module, ...module.children.allSuites()].flatMap((suite) => suite.errors())
