import type { TestModule, TestSuite } from 'vitest/node'
import { loadModelEnv } from '../../providers/model-env.ts'
import { redactorFor } from '../../run/context.ts'
import type { PluginOptions } from './options.ts'

/** Redacts the failures that belong to no test: those of `beforeAll`, of `afterAll`, and of loading the file. */
export function redactSuiteErrors(suite: TestModule | TestSuite, options: PluginOptions | undefined): void {
  const errors = suite.errors()
  if (!options || !errors.length) return
  const { redact, model, judge } = options
  const env = loadModelEnv(suite.project.config.root)
  redactorFor({ redact, env }, model, judge).error({ message: '', errors })
}
