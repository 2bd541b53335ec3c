import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { dirname, join } from 'node:path'
import { pathToFileURL } from 'node:url'
import type { Secret } from '../trace/redact.ts'
import { messageOf, TracegateError } from '../util/errors.ts'
import { displayPath, namesIn } from '../util/files.ts'
import { oneLine } from '../util/text.ts'

const CONFIG_FILE = /^vite(?:st)?\.(?:[\w-]+\.)?config\.[cm]?[jt]s$/

interface Config {
  plugins?: unknown[]
  test?: { projects?: unknown[] }
}

/** The plugin's `redact`, from the nearest config at or above `folder` that names tracegate. This runs that config. */
export async function projectSecrets(folder: string): Promise<Secret[]> {
  const files = namesIn(folder)
    .filter((name) => CONFIG_FILE.test(name))
    .map((name) => join(folder, name))
    .filter((file) => readFileSync(file, 'utf8').includes('tracegate'))
  if (files.length) return (await Promise.all(files.map(load))).flatMap(secretsIn)
  const isTop = dirname(folder) === folder || namesIn(folder).includes('.git')
  return isTop ? [] : projectSecrets(dirname(folder))
}

async function load(file: string): Promise<Config> {
  try {
    // Resolve Vite from Vitest, since a strict package manager hides it from the project.
    const vite = createRequire(createRequire(file).resolve('vitest/package.json')).resolve('vite')
    const { loadConfigFromFile } = await import(pathToFileURL(vite).href)
    return (await loadConfigFromFile({ command: 'serve', mode: 'test' }, file, dirname(file), 'silent'))
      .config
  } catch (error) {
    throw new TracegateError(
      'config',
      `Cannot read "redact" from ${displayPath(file)}: ${oneLine(messageOf(error), 200)}\nMend that file, or pass --no-config and name the secrets with --redact.`,
    )
  }
}

function secretsIn({ plugins = [], test }: Config): Secret[] {
  const all = plugins.flat(Infinity) as ({ name?: string; api?: { redact?: Secret[] } } | undefined)[]
  return [
    ...all.flatMap((plugin) => (plugin?.name === 'tracegate' && plugin.api?.redact) || []),
    ...(test?.projects ?? []).flatMap((project) => secretsIn(project as Config)),
  ]
}
