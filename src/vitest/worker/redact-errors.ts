import type { TestContext } from 'vitest'
import { modelEnv } from '../../providers/model-env.ts'
import { redactorFor } from '../../run/environment.ts'
import { inert } from '../../util/text.ts'
import { workerSettings } from './settings.ts'

// The credentials of every run in this worker.
// A client keeps its token between tests, so one test may print a token from another's run.
const keysOfRuns = new Set<string>()

export function rememberKeys(keys: Iterable<string>): void {
  for (const key of keys) keysOfRuns.add(key)
}

/** Redacts the failures that Vitest has gathered for a test, those of `expect.soft` and of its hooks too. */
export function redactErrors({ result }: TestContext['task']): void {
  if (!result?.errors?.length) return
  const { redact, model, judge } = workerSettings()
  const redactor = redactorFor({ redact, env: modelEnv() }, model, judge)
  for (const key of keysOfRuns) redactor.addKey(key)
  redactor.error({ message: '', errors: result.errors })
  // Vitest prints these as they are, and they quote the agent.
  for (const error of result.errors)
    for (const field of ['message', 'stack', 'diff'] as const)
      if (typeof error[field] === 'string') Reflect.set(error, field, inert(error[field]))
}
