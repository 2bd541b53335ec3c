import { existsSync, readFileSync, statSync } from 'node:fs'
import { createRequire } from 'node:module'
import { basename, dirname, join, resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import { messageOf, TracegateError } from '../util/errors.ts'
import { displayPath, namesIn } from '../util/files.ts'
import { oneLine } from '../util/text.ts'
import { PROJECT_FILE } from '../vitest/config-files.ts'
import type { PluginOptions } from '../vitest/node/options.ts'

/** An import that could supply options: anything except Vite, Vitest and the plugin. */
const OTHER_IMPORT =
  /\b(?:from|import|require)\b\s*\(?\s*["'`](?!(?:vite|vitest|vitest\/config|tracegate\/plugin)["'`])/

const AS_VITEST = { command: 'serve', mode: 'test' }

interface Config {
  extends?: string | boolean
  plugins?: unknown[]
  test?: { projects?: unknown[] }
}

const textOf = (file: string): string => readFileSync(file, 'utf8')

/** The configs in a folder that may have the plugin. */
function configsIn(folder: string): string[] {
  const all = namesIn(folder)
    .filter((name) => PROJECT_FILE.test(name))
    .map((name) => join(folder, name))
  const direct = all.filter((file) => textOf(file).includes('tracegate'))
  if (direct.length) return direct
  // The plugin may come from a shared config, or be in the packages of a monorepo.
  const ofVitest = all.filter((file) => basename(file).startsWith('vitest'))
  return (ofVitest.length ? ofVitest : all).filter(
    (file) =>
      canImport(file, 'vitest') && (canImport(file, 'tracegate') || textOf(file).includes('projects')),
  )
}

function canImport(file: string, name: string): boolean {
  return (createRequire(file).resolve.paths(name) ?? []).some((folder) => existsSync(join(folder, name)))
}

/** The configs that may have the plugin, from `folder` up to the nearest that names it. */
export function configsAbove(folder: string): string[] {
  const files = configsIn(folder)
  const isTop = dirname(folder) === folder || existsSync(join(folder, '.git'))
  const isFound = files.some((file) => textOf(file).includes('tracegate'))
  return isTop || isFound ? files : [...files, ...configsAbove(dirname(folder))]
}

/** The plugin's options in these configs and their projects. A config that cannot set one of `wanted` is not loaded. */
export async function pluginOptionsIn(
  configs: string[],
  wanted: (keyof PluginOptions)[],
): Promise<PluginOptions[]> {
  const found: PluginOptions[] = []
  const seen = new Set<string>()

  async function readFiles(files: string[]): Promise<void> {
    for (const file of files) {
      if (seen.has(file)) continue
      seen.add(file)
      await readConfig(await load(file, wanted), dirname(file))
    }
  }
  async function readConfig({ extends: base, plugins, test }: Config, folder: string): Promise<void> {
    found.push(...(await optionsOf(plugins)))
    if (typeof base === 'string') await readFiles([resolve(folder, base)])
    for (const project of test?.projects ?? []) {
      if (typeof project === 'string') await readFiles(await configsOf(project, folder))
      else await readConfig(await (typeof project === 'function' ? project(AS_VITEST) : project), folder)
    }
  }
  await readFiles(configs)
  return found
}

/** Vite takes nested lists of plugins, and promises of them. */
async function optionsOf(given: unknown): Promise<PluginOptions[]> {
  const plugin = (await given) as { name?: string; api?: PluginOptions } | undefined
  if (Array.isArray(plugin)) return (await Promise.all(plugin.map(optionsOf))).flat()
  return plugin?.name === 'tracegate' && plugin.api ? [plugin.api] : []
}

/** The configs that an entry of `projects` stands for: a file, a folder or a glob of either. */
async function configsOf(pattern: string, cwd: string): Promise<string[]> {
  const { default: glob } = await import('fast-glob')
  const paths = await glob(pattern, { cwd, onlyFiles: false, ignore: ['**/node_modules/**'] })
  return paths
    .map((path) => resolve(cwd, path))
    .flatMap((path) =>
      statSync(path).isDirectory() ? configsIn(path) : /\.[cm]?[jt]s$/.test(path) ? path : [],
    )
}

async function load(file: string, wanted: string[]): Promise<Config> {
  const { write } = process.stdout
  const { VITEST } = process.env
  try {
    // Loading Vite takes longer than most commands do.
    const text = textOf(file)
    if (![...wanted, 'projects'].some((name) => text.includes(name)) && !OTHER_IMPORT.test(text)) return {}
    // What the config logs must not end up in a command's JSON.
    process.stdout.write = process.stderr.write.bind(process.stderr)
    // A config may add the plugin only under Vitest.
    process.env.VITEST = 'true'
    // Resolve Vite from Vitest, since a strict package manager hides it from the project.
    const vite = createRequire(createRequire(file).resolve('vitest/package.json')).resolve('vite')
    const { loadConfigFromFile } = await import(pathToFileURL(vite).href)
    return (await loadConfigFromFile(AS_VITEST, file, dirname(file), 'silent')).config
  } catch (error) {
    throw new TracegateError(
      'config',
      `Cannot read "${wanted[0]}" from ${displayPath(file)}: ${oneLine(messageOf(error), 200)}\nFix that file, or pass --no-config and name the secrets with --redact.`,
    )
  } finally {
    process.stdout.write = write
    if (VITEST === undefined) delete process.env.VITEST
    else process.env.VITEST = VITEST
  }
}
