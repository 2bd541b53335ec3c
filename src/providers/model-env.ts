import { statSync } from 'node:fs'
import { join } from 'node:path'
import { parseEnv } from 'node:util'
import { readTextFile } from '../util/files.ts'
import { type Env, realValue } from './env.ts'
import { PROVIDERS } from './providers.ts'

const KEY_VARIABLES = PROVIDERS.flatMap(({ keyVariables }) => keyVariables)
const CLOUD_VARIABLES = PROVIDERS.flatMap(({ cloudVariables = [] }) => cloudVariables)

// TRACEGATE_MODE and TRACEGATE_OPTIMIZE are left out: a forgotten line in a file must not spend money.
const FROM_FILES = [...KEY_VARIABLES, 'ANTHROPIC_BASE_URL', 'OPENAI_BASE_URL', 'TRACEGATE_MODEL']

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

/** Keys, endpoints and the model: from the environment, or else from those files. */
export const loadModelEnv = (directory: string, mode?: string): Env => modelEnv(readEnvFiles(directory, mode))

export function modelEnv(fallback: Env = {}): Env {
  const values = FROM_FILES.map((name) => [name, realValue(process.env[name]) ?? realValue(fallback[name])])
  return Object.fromEntries(values.filter(([, value]) => value))
}

/** The values to keep out of snapshots and output. `env` is what `modelEnv` gave. */
export function secretsOf(env: Env): (string | undefined)[] {
  return [
    ...KEY_VARIABLES.map((name) => env[name]),
    ...CLOUD_VARIABLES.map((name) => realValue(process.env[name])),
  ]
}
