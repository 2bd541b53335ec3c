import { existsSync } from 'node:fs'
import { dirname, join } from 'node:path'
import type { Provider } from '../api.ts'
import { hasAny, placeholderKeys } from '../placeholders.ts'
import { embeddingModel, languageModel, rerankingModel } from './language-model.ts'

/** Vercel's AI Gateway, which the AI SDK calls for a model that is named by a string. */
export const aiGateway: Provider = {
  apis: [languageModel, embeddingModel, rerankingModel],
  keyVariables: ['AI_GATEWAY_API_KEY'],
  cloudVariables: ['VERCEL_OIDC_TOKEN'],

  placeholders(env, onlyReplays) {
    // A key overrides an OIDC token, which the SDK can also fetch for a project that is linked to Vercel.
    const mayUseOidc = !onlyReplays && (hasAny(env, ['VERCEL_OIDC_TOKEN']) || isLinked(process.cwd()))
    return mayUseOidc ? {} : placeholderKeys(env, ['AI_GATEWAY_API_KEY'])
  },
}

function isLinked(folder: string): boolean {
  return existsSync(join(folder, '.vercel')) || (dirname(folder) !== folder && isLinked(dirname(folder)))
}
