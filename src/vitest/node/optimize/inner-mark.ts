import type { Vitest } from 'vitest/node'

/** The name of an empty Vite plugin, by which the optimizer's own Vitest is told from the user's. */
export const INNER_MARK = 'tracegate:optimizer'

export function isInnerVitest(vitest: Vitest): boolean {
  return vitest.vite.config.plugins.some(({ name }) => name === INNER_MARK)
}
