export type { PluginOptions } from '../vitest/node/options.ts'
export { tracegate } from '../vitest/node/plugin.ts'
