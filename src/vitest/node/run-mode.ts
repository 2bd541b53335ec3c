import type { Vitest } from 'vitest/node'
import type { Mode } from '../../snapshot/mode.ts'
import { isUpdateRequested, snapshotUpdate } from '../internals.ts'
import type { WorkerSettings } from '../protocol.ts'
import { say } from './output.ts'

export type RunMode = Pick<WorkerSettings, 'mode' | 'isRerun' | 'onlyReplays'>

const FLAG_MODES = { all: 'update', new: 'new', none: 'replay' } as const

// Kept outside the reporter, since saving the config restarts a watching Vitest.
// That is a rerun too, and must not spend.
const hasRun = new WeakSet<Vitest>()

/** The mode of the run that is starting. In watch mode, only the first run and the `u` key call a model. */
export function modeOfRun(vitest: Vitest, userMode: Mode | undefined): RunMode {
  const isRerun = vitest.config.watch && hasRun.has(vitest)
  hasRun.add(vitest)
  const isAsked = isRerun ? isUpdateRequested(vitest) : !hasSwallowedFilter(vitest)
  const mode = isAsked ? (userMode ?? FLAG_MODES[snapshotUpdate(vitest)]) : 'replay'
  return { mode, isRerun, onlyReplays: mode === 'replay' }
}

/** Vitest reads the word after `-u` as the flag's value, and then updates every file. */
function hasSwallowedFilter(vitest: Vitest): boolean {
  const { update } = vitest.config
  if (typeof update !== 'string' || /^(?:all|new|none|true|false)$/.test(update)) return false
  say(
    vitest,
    `tracegate  evals only replay, because Vitest read "${update}" as the value of -u. Put the filter first: npx vitest run ${update} -u`,
  )
  return true
}
