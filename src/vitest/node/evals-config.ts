import { dirname, resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import type { Plugin, TestProjectInlineConfiguration } from 'vitest/config'
import type { TestUserConfig } from 'vitest/node'
import { DEFAULT_CONCURRENCY } from '../../gateway/limits.ts'
import { MODEL_VARIABLES } from '../../providers/model-env.ts'
import { escapeRegExp } from '../../util/text.ts'
import type { PluginOptions } from './options.ts'

const DEFAULT_INCLUDE = ['**/*.eval.?(c|m)[jt]s?(x)']
const PLAIN_TEST_TIMEOUT = 600_000

const beside = (file: string): string => fileURLToPath(new URL(file, import.meta.url)).replaceAll('\\', '/')
export const ENVIRONMENT: string = beside('environment.js')
const OWN_MODULES = new RegExp(`^${escapeRegExp(dirname(ENVIRONMENT))}/(?!setup\\.js)`)

/** A project like `base` that runs evals. `optionsOf` is called once the config that it extends has loaded. */
export function evalsProject(
  base: TestProjectInlineConfiguration,
  name: string,
  optionsOf: () => PluginOptions,
): TestProjectInlineConfiguration {
  const plugin: Plugin = {
    name: 'tracegate:evals',
    config: {
      order: 'post',
      // `extends` joins arrays, so settings that must not be inherited are assigned here.
      handler(config, { mode }) {
        const test = config.test ?? {}
        const envDirectory = typeof config.envDir === 'string' ? config.envDir : config.root
        Object.assign(test, projectSettings(test, optionsOf()), {
          environmentOptions: {
            tracegate: test.environmentOptions?.tracegate ?? {
              envDirectory: resolve(config.root ?? '', envDirectory ?? ''),
              envMode: mode,
              variables: MODEL_VARIABLES,
            },
          },
        })
        // Vitest's own `expect` and `onTestFinished` cannot tell concurrent tasks apart.
        return { resolve: { alias: [{ find: /^vitest$/, replacement: beside('vitest.js') }] } }
      },
    },
  }
  return {
    ...base,
    plugins: [...(base.plugins ?? []), plugin],
    test: { ...base.test, name, environment: ENVIRONMENT },
  }
}

function projectSettings(test: TestUserConfig, options: PluginOptions): TestUserConfig {
  return {
    include: [options.include ?? DEFAULT_INCLUDE].flat(),
    dir: undefined,
    includeSource: [],
    benchmark: { include: [], includeSource: [] },
    browser: { enabled: false },
    typecheck: { enabled: false },
    setupFiles: [beside('setup.js'), ...[options.setupFiles ?? test.setupFiles ?? []].flat()],
    // The environment prepares Node's own globals, which a VM context does not share.
    ...(typeof test.pool === 'string' && test.pool.startsWith('vm') && { pool: 'forks' }),
    testTimeout: Math.max(test.testTimeout ?? 0, PLAIN_TEST_TIMEOUT),
    maxConcurrency: Math.max(test.maxConcurrency ?? 0, options.concurrency ?? DEFAULT_CONCURRENCY),
    // Retrying a failed eval would hide the failure, and cost money.
    retry: 0,
    // One copy of tracegate for the setup file and the evals, even when it is linked from outside node_modules.
    server: {
      ...test.server,
      deps: { ...test.server?.deps, external: [...(test.server?.deps?.external ?? []), OWN_MODULES] },
    },
  }
}
