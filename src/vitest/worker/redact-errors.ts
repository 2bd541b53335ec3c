import type { TestContext } from 'vitest'
import { modelEnv } from '../../providers/env.ts'
import { redactorFor } from '../../run/context.ts'
import { workerSettings } from './settings.ts'

/** Redacts what Vitest has gathered of a test's failures, which includes those that were never thrown to us. */
export function redactErrors({ result }: TestContext['task']): void {
  if (!result?.errors?.length) return
  const { redact, model, judge } = workerSettings()
  const redactor = redactorFor({ redact, env: modelEnv() }, model, judge)
  redactor.error({ message: '', errors: result.errors })
}
