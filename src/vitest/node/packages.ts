import { existsSync } from 'node:fs'
import { basename, dirname, join, resolve, sep } from 'node:path'
import { mergeConfig, type Plugin, type TestProjectInlineConfiguration } from 'vitest/config'
import type { TestProject, Vitest, VitestPluginContext } from 'vitest/node'
import { displayPath, readIfExists } from '../../util/files.ts'
import { groupBy } from '../../util/group-by.ts'
import { CONFIG_FILES, PROJECT_FILE } from '../config-files.ts'
import { attach } from './attach.ts'
import { evalProjectsOf } from './eval-projects.ts'
import { ENVIRONMENT, evalsProject } from './evals-config.ts'
import { findEvalFiles, patternsWithin } from './exclude.ts'
import { optionsIn, type PluginOptions } from './options.ts'

// In a monorepo, each package that has evals gets an evals project of its own, which extends the package's config.

type Package = TestProjectInlineConfiguration & { root: string }

/** Adds an evals project for a package that has the plugin. Vitest 4 ignores a package's own `projects`. */
export async function addOwnEvals(context: VitestPluginContext, options: PluginOptions): Promise<void> {
  const { vitest, project } = context
  const { configFile } = project.vite.config
  const root = resolve(project.config.root)
  const isRoots = configFile === vitest.vite.config.configFile || root === resolve(vitest.config.root)
  if ((isRoots && optionsIn(vitest.vite.config.plugins)) || !claim(vitest, root)) return
  const inline = (await inlineProjects(vitest)).find((own) => own.root === root && optionsIn(own.plugins))
  await inject(context, inline ?? { extends: configFile, root }, project.name, () => options)
}

/** Moves the eval files of the root's evals project to the packages that they are in. */
export async function handOverToPackages(
  context: VitestPluginContext,
  options: PluginOptions,
): Promise<void> {
  const { vitest, project } = context
  const { root, include, exclude } = project.config
  // Not `vitest.projects`, which lacks those that `--project evals` leaves out.
  const packages = [...(await fileProjects(vitest)), ...(await inlineProjects(vitest))]
    .filter((own) => own.root.startsWith(resolve(root) + sep))
    .sort((a, b) => b.root.length - a.root.length)
  if (!packages.length) return
  const [all, kept] = await Promise.all([findEvalFiles(project), findEvalFiles(project, exclude)])
  const ownerOf = (file: string): string =>
    packages.find((own) => resolve(file).startsWith(own.root + sep))?.root ?? root
  const filesOf = groupBy(kept, ownerOf)
  const leftOut = all.filter((file) => !kept.includes(file))
  // These mean the same in any folder, and so also match the files that are added in watch mode.
  const anywhere = include.filter((pattern) => pattern.startsWith('**/'))

  for (const own of packages) {
    const isFile = typeof own.extends === 'string'
    const hasPlugin = isFile
      ? readIfExists(String(own.extends))?.includes('tracegate')
      : optionsIn(own.plugins)
    if (!(filesOf.has(own.root) || hasPlugin) || !claim(vitest, own.root)) continue
    const listed =
      anywhere.length < include.length ? await patternsWithin(own.root, filesOf.get(own.root) ?? []) : []
    let chosen: PluginOptions = {
      ...options,
      include: [...anywhere, ...listed],
      setupFiles: options.setupFiles && project.config.setupFiles.slice(1),
    }
    const inheriting: Plugin = {
      name: 'tracegate:inherit',
      config: {
        order: 'pre',
        handler(config) {
          const ofPackage = optionsIn(isFile ? config.plugins : own.plugins)
          if (ofPackage) chosen = ofPackage
          else Object.assign(config, mergeConfig(defaultsFrom(project), config))
        },
      },
    }
    const base = { ...own, plugins: [...(own.plugins ?? []), inheriting] }
    const added = await inject(context, base, displayPath(own.root, root), () => chosen)
    added?.config.exclude.push(...(await patternsWithin(own.root, leftOut)))
  }
}

/** The root's settings that a package's evals inherit. The package's own settings take priority. */
function defaultsFrom({ config, vite }: TestProject): TestProjectInlineConfiguration {
  const { env, globals, isolate, pool, testTimeout, hookTimeout, environmentOptions } = config
  const setupFiles = config.setupFiles.slice(1)
  return {
    resolve: { alias: vite.config.resolve.alias },
    test: { env, globals, isolate, pool, testTimeout, hookTimeout, environmentOptions, setupFiles },
  }
}

/** False if the folder has an evals project already, or is about to get one. */
function claim(vitest: Vitest, folder: string): boolean {
  const { claimed } = evalProjectsOf(vitest)
  for (const { config } of vitest.projects)
    if (config.environment === ENVIRONMENT) claimed.add(resolve(config.root))
  return !claimed.has(folder) && Boolean(claimed.add(folder))
}

async function inject(
  { vitest, injectTestProjects }: VitestPluginContext,
  base: Package,
  owner: string,
  optionsOf: () => PluginOptions,
): Promise<TestProject | undefined> {
  const name = `${owner} (evals)`
  // `--project` has selected the project that adds this one.
  if (vitest.config.project.some((pattern) => !pattern.startsWith('!')))
    vitest.config.project = [...vitest.config.project, name]
  const [project] = await injectTestProjects(evalsProject(base, name, optionsOf))
  if (project) await attach(project, optionsOf())
  return project
}

/** The entries of the root's `projects` that are files, folders or globs, and have a config. */
async function fileProjects({ config }: Vitest): Promise<Package[]> {
  const patterns = (config.projects ?? [])
    .filter((entry) => typeof entry === 'string')
    .map((pattern) => pattern.replace('<rootDir>', '.').replace(/\/$/, ''))
  if (patterns.every((pattern) => dirname(pattern) === config.root)) return []
  const { default: glob } = await import('fast-glob')
  const options = { cwd: config.root, onlyFiles: false, dot: true, ignore: ['**/node_modules/**'] }
  return (await glob(patterns, options)).sort().flatMap((match) => {
    const path = resolve(config.root, match)
    const file = PROJECT_FILE.test(basename(path))
      ? path
      : CONFIG_FILES.map((name) => join(path, name)).find(existsSync)
    return file ? { extends: file, root: dirname(file) } : []
  })
}

async function inlineProjects({ config, vite }: Vitest): Promise<Package[]> {
  const { command, mode } = vite.config
  const entries = (config.projects ?? []).filter((entry) => typeof entry !== 'string')
  const all = await Promise.all(
    entries.map((own) => (typeof own === 'function' ? own({ command, mode }) : own)),
  )
  return all.map(({ test: { root: ofTest, ...test } = {}, ...own }) => ({
    ...own,
    test,
    root: resolve(config.root, ofTest ?? own.root ?? ''),
  }))
}
