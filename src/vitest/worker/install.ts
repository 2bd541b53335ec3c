import { aroundEach, expect } from 'vitest'
import { overlayFiles } from '../file-overlay.ts'
import { aroundPlainTest } from './capture-trace.ts'
import { inputFiles } from './inputs.ts'
import { matchers } from './matchers/index.ts'
import { watchOutbound } from './outbound.ts'
import { redactErrors } from './redact-errors.ts'
import { workerSettings } from './settings.ts'

/** Runs before each eval file. */
export function install(): void {
  overlayFiles(workerSettings().experiment?.files ?? {})
  expect.extend(matchers)
  watchOutbound()
  aroundEach((runTest, context) => {
    const { meta, file } = context.task
    if (file.meta.tracegateInputs?.length !== inputFiles.size) file.meta.tracegateInputs = [...inputFiles]
    return meta.snapshotStem
      ? runTest().finally(() => redactErrors(context.task))
      : aroundPlainTest(runTest, context)
  })
}
