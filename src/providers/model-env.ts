import { type Env, realValue } from './env.ts'
import { readEnvFiles, variablesNamed } from './env-files.ts'
import { PROVIDERS } from './providers.ts'

const KEY_VARIABLES = PROVIDERS.flatMap(({ keyVariables }) => keyVariables)
const CLOUD_VARIABLES = PROVIDERS.flatMap(({ cloudVariables = [] }) => cloudVariables)

// The variables that `.env` may set. Not TRACEGATE_MODE or TRACEGATE_OPTIMIZE: a forgotten line must not spend money.
export const MODEL_VARIABLES = [
  ...KEY_VARIABLES,
  'ANTHROPIC_BASE_URL',
  'ANTHROPIC_CUSTOM_HEADERS',
  'OPENAI_BASE_URL',
  'OPENAI_CUSTOM_HEADERS',
  'OPENAI_ORG_ID',
  'OPENAI_PROJECT_ID',
  'TRACEGATE_MODEL',
]

/** Keys, endpoints and the model: from the environment, or else from `.env`. */
export const loadModelEnv = (directory: string, mode?: string): Env => modelEnv(readEnvFiles(directory, mode))

export const modelEnv = (fallback: Env = {}): Env => variablesNamed(MODEL_VARIABLES, fallback)

/** The values to keep out of snapshots and output. `env` is what `modelEnv` gave. */
export function secretsOf(env: Env): (string | undefined)[] {
  return [
    ...KEY_VARIABLES.map((name) => env[name]),
    ...CLOUD_VARIABLES.map((name) => realValue(process.env[name])),
  ]
}
