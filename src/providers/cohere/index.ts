import type { Provider } from '../api.ts'
import { standInKeys } from '../stand-ins.ts'
import { chat } from './chat.ts'
import { embed, rerank } from './embeddings.ts'

// The AI SDK reads the first, and Cohere's own SDK the second.
const KEYS = ['COHERE_API_KEY', 'CO_API_KEY']
// These vendors rerank in Cohere's shape.
const JINA_KEYS = ['JINA_API_KEY']
const VOYAGE_KEYS = ['VOYAGE_API_KEY', 'VOYAGEAI_API_KEY']

export const cohere: Provider = {
  apis: [chat, embed, rerank],
  keyVariables: [...KEYS, ...JINA_KEYS, ...VOYAGE_KEYS],
  standIns: (env) => ({
    ...standInKeys(env, KEYS),
    ...standInKeys(env, JINA_KEYS),
    ...standInKeys(env, VOYAGE_KEYS),
  }),
}
