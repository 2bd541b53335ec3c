import { TracegateError } from '../util/errors.ts'
import { didYouMean } from '../util/options.ts'

/**
 * What to do about a snapshot:
 * - `replay`: never call a model
 * - `new`: record it if it is missing
 * - `update`: record it if it is missing or stale
 * - `record`: always record it
 * - `live`: call the model and write nothing
 */
export type Mode = 'replay' | 'new' | 'update' | 'record' | 'live'

const USER_MODES = ['replay', 'record', 'live'] as const

export function parseMode(value: string | undefined): Mode | undefined {
  if (!value) return undefined
  const mode = USER_MODES.find((known) => known === value)
  if (mode) return mode
  throw new TracegateError(
    'config',
    `TRACEGATE_MODE is "${value}", but must be replay, record or live. ${didYouMean(value, USER_MODES)}`,
  )
}
