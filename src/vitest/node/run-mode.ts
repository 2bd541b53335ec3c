import type { Vitest } from 'vitest/node'
import type { Mode } from '../../gateway/mode.ts'
import { isUpdateRequested, snapshotUpdate } from '../internals.ts'
import type { WorkerSettings } from '../protocol.ts'

export type RunMode = Pick<WorkerSettings, 'mode' | 'isRerun' | 'onlyReplays'>

const FLAG_MODES = { all: 'update', new: 'new', none: 'replay' } as const

// Kept outside the reporter, since saving the config restarts a watching Vitest.
// That is a rerun too, and must not spend.
const hasRun = new WeakSet<Vitest>()

/** What the run that is starting may pay for. In watch mode, only the first run and the `u` key call a model. */
export function modeOfRun(vitest: Vitest, userMode: Mode | undefined): RunMode {
  const isRerun = vitest.config.watch && hasRun.has(vitest)
  hasRun.add(vitest)
  const mode =
    isRerun && !isUpdateRequested(vitest) ? 'replay' : (userMode ?? FLAG_MODES[snapshotUpdate(vitest)])
  return { mode, isRerun, onlyReplays: mode === 'replay' }
}
