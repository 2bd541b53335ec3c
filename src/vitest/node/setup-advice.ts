import type { TestModule } from 'vitest/node'
import { displayPath } from '../../util/files.ts'
import type { PluginOptions } from './options.ts'
import { suiteErrors } from './suite-errors.ts'

const NO_DOM =
  /\b(?:window|document|navigator|self|location|(?:local|session)Storage|\w*Element|\w+Observer) is not defined/
const BLOCKED_BY_MSW = /\[MSW\]/

interface Failure {
  message: string
  stack?: string
}

/** Adds advice to failures caused by a setup file that the evals inherited from the unit tests. */
export function adviseOnSetupFiles(module: TestModule, options: PluginOptions): void {
  const { config, vitest } = module.project
  // The first is tracegate's own.
  const inherited = config.setupFiles.slice(1)
  if (options.setupFiles !== undefined || !inherited.length || module.ok()) return
  const errors: Failure[] = [
    ...suiteErrors(module),
    ...[...module.children.allTests()].flatMap((test) => test.result().errors ?? []),
  ]
  const names = inherited.map((file) => displayPath(file, vitest.config.root)).join(', ')
  const advice = `Evals run in Node, and inherit the setup files of your unit tests (${names}). If those are not meant for evals, write tracegate({ setupFiles: [] }), or list there the ones that evals need.`
  for (const error of errors) {
    const { message, stack = '' } = error
    const isFromSetup = inherited.some((file) => stack.includes(file))
    if (!isFromSetup && !NO_DOM.test(message) && !BLOCKED_BY_MSW.test(message)) continue
    if (message.includes(advice)) continue
    error.message = `${message}\n\n${advice}`
    error.stack &&= stack.replace(message, () => error.message)
  }
}
