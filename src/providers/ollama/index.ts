import type { Provider } from '../api.ts'
import { chat } from './chat.ts'
import { embed } from './embeddings.ts'
import { generate } from './generate.ts'
import { loadModel } from './load.ts'

/** Ollama's own API. Its clients start without a key, so it needs no stand-in. */
export const ollama: Provider = {
  apis: [loadModel, chat, generate, embed],
  keyVariables: ['OLLAMA_API_KEY'],
}
