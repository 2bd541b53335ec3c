import { asObjects, asString } from '../../util/json.ts'
import type { Api, ChatApi, Provider } from '../api.ts'
import { textEvent } from '../content.ts'
import { modelInBody, plainReply } from '../replies.ts'
import { chat } from './chat.ts'
import { isForOllama, withoutKeepAlive } from './request.ts'

/** A request with no prompt or messages only loads or unloads the model, so it is not a step. */
const loadModel: Api = {
  name: 'ollama-load',
  path: /\/api\/(?:chat|generate)$/,
  isFree: true,
  stream: chat.stream,
  recognize: (request) =>
    request.body.prompt || asObjects(request.body.messages).length ? undefined : chat.recognize(request),
  readReply: ({ done }) => (done ? plainReply() : undefined),
}

/** One prompt, and no tools. */
const generate: ChatApi = {
  ...chat,
  name: 'ollama-generate',
  path: /\/api\/generate$/,
  conversation: {
    ...chat.conversation,
    messagesField: 'prompt',
    readHead: ({ system }) => textEvent('prompt', asString(system)),
  },
  normalize: withoutKeepAlive,
  readReply: (body) =>
    chat.readReply({ ...body, message: { thinking: body.thinking, content: body.response } }),
}

/** /api/embed takes `input`. The older /api/embeddings takes `prompt`, and counts no tokens. */
const embed: Api = {
  name: 'ollama-embeddings',
  path: /\/api\/embed(?:dings)?$/,
  normalize: withoutKeepAlive,
  recognize(request) {
    const hasText = (request.url.pathname.includes('/api/embeddings') ? 'prompt' : 'input') in request.body
    return hasText && isForOllama(request) ? modelInBody(request.body) : undefined
  },
  readReply: ({ embedding, embeddings, prompt_eval_count }) =>
    Array.isArray(embeddings ?? embedding) ? plainReply(prompt_eval_count) : undefined,
}

/** Ollama's own API. Its clients start without a key, so it needs no placeholder. */
export const ollama: Provider = { apis: [loadModel, chat, generate, embed], keyVariables: ['OLLAMA_API_KEY'] }
