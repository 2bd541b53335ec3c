import { aroundEach, expect } from 'vitest'
import { overlayFiles } from '../file-overlay.ts'
import { annotate } from './annotations.ts'
import { aroundPlainTest } from './capture-trace.ts'
import { inTest, replaceGlobals } from './current-test.ts'
import { inputFiles } from './inputs.ts'
import { matchers } from './matchers/index.ts'
import { withOwnRuns } from './matchers/secret-aware.ts'
import { watchOutbound } from './outbound.ts'
import { redactConsole } from './redact-console.ts'
import { redactErrors } from './redact-errors.ts'
import { guardResets, whileRunning } from './resets.ts'
import { workerSettings } from './settings.ts'
import { resetBetweenFiles } from './shared-worker.ts'

/** Runs before each eval file. */
export function install(): void {
  overlayFiles(workerSettings().experiment?.files ?? {})
  expect.extend(matchers)
  replaceGlobals()
  guardResets()
  resetBetweenFiles()
  watchOutbound()
  redactConsole()
  aroundEach((runTest, context) => {
    const { meta, file } = context.task
    if (file.meta.tracegateInputs?.length !== inputFiles.size) file.meta.tracegateInputs = [...inputFiles]
    const run = (): Promise<void> =>
      whileRunning(context.task, () => inTest(context, () => withOwnRuns(runTest)))
    const running = meta.snapshotStem
      ? run().finally(() => redactErrors(context.task))
      : aroundPlainTest(run, context)
    return running.finally(() => annotate(context))
  })
}
