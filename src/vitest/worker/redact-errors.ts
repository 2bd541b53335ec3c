import type { TestContext } from 'vitest'
import { modelEnv } from '../../providers/model-env.ts'
import { redactorFor } from '../../run/environment.ts'
import type { Redactor } from '../../trace/redact.ts'
import { redactError } from '../../trace/redact-error.ts'
import { inert } from '../../util/text.ts'
import { workerSettings } from './settings.ts'

// The secrets of every run in this worker. Clients cache tokens, so one test may print another's.
const secretsOfRuns = new Set<string>()

export const rememberSecret = (secret: string): void => void secretsOfRuns.add(secret)

/** A redactor for text that may come from any run of this worker. */
export function workerRedactor(): Redactor {
  const settings = workerSettings()
  const redactor = redactorFor({ ...settings, env: modelEnv() }, settings.model, settings.judge)
  for (const secret of secretsOfRuns) redactor.recognizer.add(secret)
  return redactor
}

/** Redacts the failures that Vitest has gathered for a test, those of `expect.soft` and of its hooks too. */
export function redactErrors({ result }: TestContext['task']): void {
  if (!result?.errors?.length) return
  redactError({ message: '', errors: result.errors }, workerRedactor())
  // Vitest prints these as they are, and they quote the agent.
  for (const error of result.errors)
    for (const field of ['message', 'stack', 'diff'] as const)
      if (typeof error[field] === 'string') Reflect.set(error, field, inert(error[field]))
}
