import { readFileSync, statSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { encodingOf } from '../util/files.ts'
import { type Env, realValue } from './env.ts'

// Every worker runs this, so the parsers are loaded only when needed.
const require = createRequire(import.meta.url)

/** The variables in the `.env` files that Vite would load, with references such as `${OTHER}` expanded. */
export function readEnvFiles(directory: string, mode = 'test'): Env {
  const variables: Record<string, string> = {}
  for (const name of ['.env', '.env.local', `.env.${mode}`, `.env.${mode}.local`]) {
    const file = join(directory, name)
    const stats = statSync(file, { throwIfNoEntry: false })
    // Password managers serve the file through a named pipe.
    if (!stats?.isFile() && !stats?.isFIFO()) continue
    // Node's own parser drops the variable that follows a line of spaces.
    const { parse } = require('dotenv') as typeof import('dotenv')
    const bytes = readFileSync(file)
    Object.assign(variables, parse(new TextDecoder(encodingOf(bytes)).decode(bytes)))
  }
  // Expand one at a time. A value can then refer to a later one, as in Vite, and the environment cannot replace it.
  for (const [name, value] of Object.entries(variables)) {
    if (!value.includes('$')) continue
    const { expand } = require('dotenv-expand') as typeof import('dotenv-expand')
    const processEnv = { ...variables, ...(process.env as Record<string, string>), [name]: value }
    Object.assign(variables, expand({ parsed: { [name]: value }, processEnv }).parsed)
  }
  return variables
}

/** The variables in `names` that are set, in the environment or else in `fallback`. */
export function variablesNamed(names: string[], fallback: Env): Env {
  const values = names.map((name) => [name, realValue(process.env[name]) ?? realValue(fallback[name])])
  return Object.fromEntries(values.filter(([, value]) => value))
}
