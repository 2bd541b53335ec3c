import { existsSync } from 'node:fs'
import { dirname, join } from 'node:path'
import type { Env } from '../../providers/env.ts'
import { type ResolvedModel, variablePrefix } from '../../providers/model.ts'
import { isLoopback } from '../../providers/provider-error.ts'
import { STARTER_EVAL } from './starter.ts'

const PACKAGES = ['vitest', 'zod']
const INSTALLERS = {
  'pnpm-lock.yaml': 'pnpm add -D',
  'yarn.lock': 'yarn add -D',
  'bun.lock': 'bun add -d',
}

function existsUpwards(path: string, folder: string = process.cwd()): boolean {
  return (
    existsSync(join(folder, path)) || (dirname(folder) !== folder && existsUpwards(path, dirname(folder)))
  )
}

/** What is left to do before the first eval has run and is committed. */
export function nextSteps(model: ResolvedModel | undefined, env: Env, hasJudge: boolean): string[] {
  const isMissing = (name: string): boolean => !existsUpwards(join('node_modules', name, 'package.json'))
  const installer = Object.entries(INSTALLERS).find(([lockfile]) => existsUpwards(lockfile))?.[1]
  // Vite is a peer of Vitest 5, and Yarn installs no peers.
  const missing = [...PACKAGES, ...(installer?.startsWith('yarn') ? ['vite'] : [])].filter(isMissing)
  return [
    ...(isMissing('tracegate')
      ? ["Add tracegate to this project's devDependencies, as its README says."]
      : []),
    ...(missing.length
      ? [`Install what is missing: ${installer ?? 'npm install -D'} ${missing.join(' ')}`]
      : []),
    ...(model && !model.apiKey && !isLoopback(model.baseURL) ? [keyStep(model, env)] : []),
    `Record the first eval, which calls the model${hasJudge ? ' and its judge' : ''}: npx vitest run ${STARTER_EVAL}`,
    'See what the agent did: npx tracegate report',
    'Commit evals/ with its __traces__. From then on it replays, here and in CI, with no key.',
  ]
}

function keyStep(model: ResolvedModel, env: Env): string {
  if (model.isForeign) return 'Give the model in the config its key, as in apiKey: process.env.MY_KEY.'
  const prefix = variablePrefix(model)
  const other =
    model.api === 'anthropic' && env.OPENAI_API_KEY
      ? "\nTo use your OpenAI key, change the config to model: { id: 'MODEL', api: 'openai-responses' }."
      : ''
  return `Put ${prefix}_API_KEY=... in .env, or ${prefix}_BASE_URL=... for a local server.${other}`
}
