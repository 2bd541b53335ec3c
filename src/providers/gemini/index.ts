import type { Provider } from '../api.ts'
import { standInKeys } from '../stand-ins.ts'
import { countTokens, embedContent } from './embeddings.ts'
import { generateContent, generateContentAsArray } from './generate.ts'
import { interactions } from './interactions.ts'

// Google's SDK reads the first two, LangChain the second, and the AI SDK the third.
const KEYS = ['GEMINI_API_KEY', 'GOOGLE_API_KEY', 'GOOGLE_GENERATIVE_AI_API_KEY']

export const gemini: Provider = {
  apis: [generateContent, generateContentAsArray, interactions, embedContent, countTokens],
  keyVariables: KEYS,
  credentialsHint:
    'Set GEMINI_API_KEY, or GOOGLE_GENERATIVE_AI_API_KEY for the AI SDK, in the environment or in .env.',
  standIns: (env) => standInKeys(env, KEYS),
}
