import type { Vitest } from 'vitest/node'

/** The name of an empty Vite plugin, by which the optimizer's own Vitest is told from the user's. */
export const LAB_MARK = 'tracegate:lab'

export function isLab(vitest: Vitest): boolean {
  return vitest.vite.config.plugins.some(({ name }) => name === LAB_MARK)
}
