import type { Plugin } from 'vitest/config'
import type { Vitest } from 'vitest/node'
import type { WorkerSettings } from '../protocol.ts'

const NAME = 'tracegate:inner'

type Mark = Plugin<Pick<WorkerSettings, 'mutation'>>

/** An empty Vite plugin, by which a Vitest that tracegate starts is told from the user's. */
export const innerMark = (mutation?: WorkerSettings['mutation']): Mark => ({ name: NAME, api: { mutation } })

export const innerMarkOf = (vitest: Vitest): Mark | undefined =>
  vitest.vite.config.plugins.find(({ name }) => name === NAME)
