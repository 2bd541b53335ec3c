import { statSync } from 'node:fs'
import { join } from 'node:path'
import { parseEnv } from 'node:util'
import { readTextFile } from '../util/files.ts'

export type Env = Record<string, string | undefined>

/** Stands in for an unset key, so that clients built at import time load and can replay. */
export const PLACEHOLDER_KEY = 'tracegate-replay-only'

export const KEY_VARIABLES = ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN', 'OPENAI_API_KEY'] as const

// TRACEGATE_MODE and TRACEGATE_OPTIMIZE are left out: a forgotten line in a file must not spend money.
const FROM_FILES = [...KEY_VARIABLES, 'ANTHROPIC_BASE_URL', 'OPENAI_BASE_URL', 'TRACEGATE_MODEL']

/** Keys, endpoints and the model: from the environment, or else from the `.env` files that Vite would load. */
export function loadModelEnv(directory: string, mode = 'test'): Env {
  const fromFiles: Env = {}
  for (const name of ['.env', '.env.local', `.env.${mode}`, `.env.${mode}.local`]) {
    const file = join(directory, name)
    if (statSync(file, { throwIfNoEntry: false })?.isFile()) {
      Object.assign(fromFiles, parseEnv(readTextFile(file, 'environment file')))
    }
  }
  return modelEnv(fromFiles)
}

export function modelEnv(fallback: Env = {}): Env {
  const values = FROM_FILES.map((name) => [name, realValue(process.env[name]) ?? realValue(fallback[name])])
  return Object.fromEntries(values.filter(([, value]) => value))
}

export function realValue(value: string | undefined): string | undefined {
  return value === PLACEHOLDER_KEY ? undefined : value?.trim() || undefined
}
