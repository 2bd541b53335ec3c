/** An empty Vite plugin, by which a Vitest that tracegate starts is told from the user's. */
export const INNER_MARK = { name: 'tracegate:inner' }
