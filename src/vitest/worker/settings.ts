import { inject } from 'vitest'
import { TracegateError } from '../../util/errors.ts'
import type { WorkerSettings } from '../protocol.ts'

export function workerSettings(): WorkerSettings {
  const settings = inject('tracegate')
  if (settings) return settings
  throw new TracegateError(
    'config',
    `This file is not running as an eval. Name it *.eval.ts, and add tracegate() from 'tracegate/plugin' to the plugins of your Vitest config. Outside evals, import from 'tracegate/core'.`,
  )
}
