import type { TestModule } from 'vitest/node'
import { loadModelEnv } from '../../providers/model-env.ts'
import { redactorFor } from '../../run/environment.ts'
import type { Redactor } from '../../trace/redact.ts'
import { redactError } from '../../trace/redact-error.ts'
import { unhandledErrors } from '../internals.ts'
import type { EvalProjects } from './eval-projects.ts'
import type { PluginOptions } from './options.ts'
import { suiteErrors } from './tests.ts'

/** Redacts the errors that belong to no test, including unhandled ones. */
export function redactSuiteErrors(module: TestModule, options: PluginOptions): void {
  const { config, vitest } = module.project
  const errors = [...suiteErrors(module), ...unhandledErrors(vitest)]
  if (!errors.length) return
  redactError({ message: '', errors }, projectRedactor(config.root, options))
}

export function projectRedactor(root: string, { redact, model, judge }: PluginOptions): Redactor {
  return redactorFor({ redact, root, env: loadModelEnv(root) }, model, judge)
}

/** Hides the secrets of every project in a text. */
export function redactForAll({ projects }: EvalProjects): (text: string) => string {
  const redactors = Array.from(projects, ([{ config }, options]) => projectRedactor(config.root, options))
  return (text) => redactors.reduce((hidden, redactor) => redactor.text(hidden), text)
}
