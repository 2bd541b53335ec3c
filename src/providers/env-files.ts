import { statSync } from 'node:fs'
import { join } from 'node:path'
import { parseEnv } from 'node:util'
import { readTextFile } from '../util/files.ts'
import { type Env, realValue } from './env.ts'

/** All that is in the `.env` files that Vite would load. */
export function readEnvFiles(directory: string, mode = 'test'): Env {
  const fromFiles: Env = {}
  for (const name of ['.env', '.env.local', `.env.${mode}`, `.env.${mode}.local`]) {
    const file = join(directory, name)
    if (statSync(file, { throwIfNoEntry: false })?.isFile()) {
      Object.assign(fromFiles, parseEnv(readTextFile(file, 'environment file')))
    }
  }
  return fromFiles
}

/** Those of `names` that are set, in the environment or else in `fallback`. */
export function variablesNamed(names: string[], fallback: Env): Env {
  const values = names.map((name) => [name, realValue(process.env[name]) ?? realValue(fallback[name])])
  return Object.fromEntries(values.filter(([, value]) => value))
}
