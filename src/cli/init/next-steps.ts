import { existsSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { isGemini, type ResolvedModel, variablePrefix } from '../../providers/model.ts'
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

/** The steps from here to a committed eval of the user's own agent. */
export function nextSteps(model: ResolvedModel | undefined, hasJudge: boolean): string[] {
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
    ...(model ? keySteps(model) : []),
    `Record the example, which calls the model${hasJudge ? ' and its judge' : ''}: npx vitest run ${STARTER_EVAL}`,
    'See what the agent did: npx tracegate report',
    `Test your own agent: in ${STARTER_EVAL}, replace "tools" with "agent", as the comment there shows.`,
    'Commit evals/, including __traces__. Later runs replay with no key, here and in CI.',
  ]
}

function keySteps(model: ResolvedModel): string[] {
  if (model.apiKey || isLoopback(model.baseURL)) return []
  if (isGemini(model.baseURL)) return ['Put GEMINI_API_KEY=... in .env.']
  if (model.isForeign)
    return ['Add apiKey: process.env.MY_KEY to the model in the config, and set MY_KEY in your shell.']
  const prefix = variablePrefix(model)
  return [`Put ${prefix}_API_KEY=... in .env, or ${prefix}_BASE_URL=... for a local server.`]
}
