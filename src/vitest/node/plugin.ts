import { basename } from 'node:path'
import type { Plugin, ViteUserConfig } from 'vitest/config'
import { PROJECT_FILE } from '../config-files.ts'
import { attach } from './attach.ts'
import { ENVIRONMENT, evalsProject } from './evals-config.ts'
import { obeyExcludeFlag } from './exclude.ts'
import { checkPluginOptions, type PluginOptions } from './options.ts'
import { addOwnEvals, handOverToPackages } from './packages.ts'

/** Runs `*.eval.ts` files as a Vitest project of their own, beside your other tests. */
export function tracegate(options: PluginOptions = {}): Plugin {
  checkPluginOptions(options)
  const attaching: Plugin = {
    name: 'tracegate:attach',
    async configureVitest(context) {
      await attach(context.project, options)
      await handOverToPackages(context, options)
    },
  }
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
        const base = { ...inherited, extends: true as const, plugins: [attaching] }
        test.projects = [...own, evalsProject(base, isTaken ? 'tracegate' : 'evals', () => options)]
      },
    },
    async configureVitest(context) {
      if (context.project.config.environment === ENVIRONMENT) return
      obeyExcludeFlag(context.project)
      await addOwnEvals(context, options)
    },
  }
}

function nameOf(project: unknown): string | undefined {
  const name = (project as ViteUserConfig).test?.name
  return typeof name === 'object' ? name.label : name
}
