import { asObjects } from '../../util/json.ts'
import type { Api } from '../api.ts'
import { plainReply } from '../replies.ts'
import { chat } from './chat.ts'
import { stream } from './reply.ts'

/** A request with nothing to answer loads or unloads the model. It is no step of the agent. */
export const loadModel: Api = {
  name: 'ollama-load',
  path: /\/api\/(?:chat|generate)$/,
  isFree: true,
  stream,
  recognize: (request) =>
    request.body.prompt || asObjects(request.body.messages).length ? undefined : chat.recognize(request),
  readReply: ({ done }) => (done ? plainReply() : undefined),
}
