import { basename, dirname, resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import type { Plugin, TestProjectInlineConfiguration, ViteUserConfig } from 'vitest/config'
import type { TestUserConfig } from 'vitest/node'
import { DEFAULT_CONCURRENCY } from '../../gateway/limits.ts'
import { MODEL_VARIABLES } from '../../providers/model-env.ts'
import { escapeRegExp } from '../../util/text.ts'
import { attach } from './attach.ts'
import { obeyExcludeFlag } from './exclude.ts'
import { checkPluginOptions, type PluginOptions } from './options.ts'

const DEFAULT_INCLUDE = ['**/*.eval.?(c|m)[jt]s?(x)']
/** The config file names that Vitest accepts as a project. Only a root config may have any name. */
const PROJECT_FILE = /^vite(?:st)?(?:\.[\w-]+)?\.config\./
const PLAIN_TEST_TIMEOUT = 600_000

const beside = (file: string): string => fileURLToPath(new URL(file, import.meta.url)).replaceAll('\\', '/')
const ENVIRONMENT = beside('environment.js')

/** Runs `*.eval.ts` files as a Vitest project of their own, beside your other tests. */
export function tracegate(options: PluginOptions = {}): Plugin {
  checkPluginOptions(options)
  return {
    name: 'tracegate',
    // For commands that read the project's config.
    api: options,
    config: {
      order: 'pre',
      handler(config) {
        config.test ??= {}
        const { test } = config
        // The evals project extends this config, and so runs this plugin too.
        if (test.environment === ENVIRONMENT) return
        const { configFile } = config as { configFile?: string | false }
        const inherited = configFile
          ? {}
          : { resolve: config.resolve, test: { ...test, projects: undefined } }
        const own = test.projects ?? [
          configFile && PROJECT_FILE.test(basename(configFile))
            ? configFile
            : { ...inherited, extends: true, test: { ...inherited.test, name: test.name } },
        ]
        const isTaken = [config, ...own].some((project) => nameOf(project) === 'evals')
        test.projects = [...own, evalsProject(options, isTaken ? 'tracegate' : 'evals', inherited)]
      },
    },
    async configureVitest({ vitest, project, injectTestProjects }) {
      // The evals project does this once it has sorted out the patterns that it inherits.
      if (project.config.environment !== ENVIRONMENT) obeyExcludeFlag(project)
      // Vitest 4 ignores the `projects` of a project, as when this is one package of a monorepo.
      const { configFile } = project.vite.config
      const covers = ({ config, vite }: typeof project): boolean =>
        config.environment === ENVIRONMENT &&
        [configFile, vitest.vite.config.configFile].includes(vite.config.configFile)
      if (configFile === vitest.vite.config.configFile || vitest.projects.some(covers)) return
      const evals = evalsProject(options, `${project.name} (evals)`)
      const [injected] = await injectTestProjects({
        ...evals,
        extends: configFile,
        root: project.config.root,
      })
      if (injected) await attach(vitest, injected, options)
    },
  }
}

function nameOf(project: unknown): string | undefined {
  const name = (project as ViteUserConfig).test?.name
  return typeof name === 'object' ? name.label : name
}

function evalsProject(
  options: PluginOptions,
  name: string,
  inherited: ViteUserConfig = {},
): TestProjectInlineConfiguration {
  const plugin: Plugin = {
    name: 'tracegate:evals',
    config: {
      order: 'post',
      // `extends` joins arrays, so what must not be inherited is assigned here.
      handler(config, { mode }) {
        const test = config.test ?? {}
        const envDirectory = typeof config.envDir === 'string' ? config.envDir : config.root
        Object.assign(test, projectSettings(test, options), {
          environmentOptions: {
            tracegate: {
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
    configureVitest: ({ vitest, project }) => attach(vitest, project, options),
  }
  return {
    ...inherited,
    extends: true,
    plugins: [plugin],
    test: { ...inherited.test, name, environment: ENVIRONMENT },
  }
}

function projectSettings(test: TestUserConfig, options: PluginOptions): TestUserConfig {
  return {
    include: [options.include ?? DEFAULT_INCLUDE].flat(),
    dir: undefined,
    includeSource: [],
    globalSetup: [],
    benchmark: { include: [], includeSource: [] },
    browser: { enabled: false },
    typecheck: { enabled: false },
    setupFiles: [beside('setup.js'), ...[options.setupFiles ?? test.setupFiles ?? []].flat()],
    // The environment prepares Node's own globals, which a VM context does not share.
    ...(typeof test.pool === 'string' && test.pool.startsWith('vm') && { pool: 'forks' }),
    testTimeout: Math.max(test.testTimeout ?? 0, PLAIN_TEST_TIMEOUT),
    maxConcurrency: Math.max(test.maxConcurrency ?? 0, options.concurrency ?? DEFAULT_CONCURRENCY),
    // Running a failed eval until it passes would hide the failure, and pay for that.
    retry: 0,
    // One copy of tracegate for the setup file and the evals, even when it is linked from outside node_modules.
    server: {
      ...test.server,
      deps: { ...test.server?.deps, external: [...(test.server?.deps?.external ?? []), ownModules()] },
    },
  }
}

function ownModules(): RegExp {
  return new RegExp(`^${escapeRegExp(dirname(ENVIRONMENT))}/(?!setup\\.js)`)
}
