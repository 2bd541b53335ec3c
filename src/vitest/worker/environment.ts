import module from 'node:module'
import type { Environment } from 'vitest/runtime'
import { intercept } from '../../gateway/transports/index.ts'
import { placeholderKey } from '../../providers/anthropic/credentials.ts'
import { defaultAutoevalsToOpenAI } from '../../providers/autoevals-endpoint.ts'
import { PLACEHOLDER_KEY } from '../../providers/env.ts'
import { readEnvFiles, variablesNamed } from '../../providers/env-files.ts'

/** From Node 22, each worker can reuse the code that an earlier one compiled: tracegate's, and the SDKs'. */
const compileCache = module as { enableCompileCache?(): unknown; flushCompileCache?(): void }

/**
 * The Node environment, set up before the user's modules load. SDK clients capture `fetch` when they are created, and
 * throw if there is no key.
 */
export const environment: Environment = {
  name: 'tracegate',
  viteEnvironment: 'ssr',
  setup(_global, { tracegate: { envDirectory, envMode, variables, cachesCode } }) {
    // The plugin passes in the variables' names, so that each eval file need not load every provider twice.
    const env = variablesNamed(variables, readEnvFiles(envDirectory, envMode))
    env.OPENAI_API_KEY ??= PLACEHOLDER_KEY
    if (!env.ANTHROPIC_API_KEY && !env.ANTHROPIC_AUTH_TOKEN) Object.assign(env, placeholderKey(process.env))
    Object.assign(process.env, env)
    defaultAutoevalsToOpenAI()
    intercept()
    if (cachesCode) compileCache.enableCompileCache?.()
    return { teardown: () => compileCache.flushCompileCache?.() }
  },
}
