import type { TestModule } from 'vitest/node'
import { displayPath } from '../../util/files.ts'
import type { PluginOptions } from './options.ts'
import { allErrors } from './tests.ts'

const NO_DOM =
  /\b(?:window|document|navigator|self|location|(?:local|session)Storage|\w*Element|\w+Observer) is not defined/
const BLOCKED_BY_MSW = /\[MSW\]/

/** Adds advice to failures caused by a setup file that the evals inherited from the unit tests. */
export function adviseOnSetupFiles(module: TestModule, options: PluginOptions): void {
  const { config, vitest } = module.project
  // The first is tracegate's own.
  const inherited = config.setupFiles.slice(1)
  if (options.setupFiles !== undefined || !inherited.length || module.ok()) return
  const names = inherited.map((file) => displayPath(file, vitest.config.root)).join(', ')
  const advice = `Evals run in Node, and inherit the setup files of your unit tests (${names}). To skip those files, write tracegate({ setupFiles: [] }). To keep some, list them in that option.`
  for (const error of allErrors(module)) {
    const { message, stack = '' } = error
    const isFromSetup = inherited.some((file) => stack.includes(file))
    if (!isFromSetup && !NO_DOM.test(message) && !BLOCKED_BY_MSW.test(message)) continue
    if (message.includes(advice)) continue
    error.message = `${message}\n\n${advice}`
    error.stack &&= stack.replace(message, () => error.message)
  }
}
