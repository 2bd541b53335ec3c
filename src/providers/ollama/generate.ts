import { asString } from '../../util/json.ts'
import type { ChatApi } from '../api.ts'
import { textEvent } from '../content.ts'
import { chat } from './chat.ts'
import { readWriting, replyOf, stream } from './reply.ts'
import { withoutKeepAlive } from './request.ts'

/** One prompt, and no tools. */
export const generate: ChatApi = {
  name: 'ollama-generate',
  path: /\/api\/generate$/,
  conversation: {
    ...chat.conversation,
    messagesField: 'prompt',
    readHead: ({ system }) => textEvent('prompt', asString(system)),
  },
  stream,
  recognize: chat.recognize,
  normalize: withoutKeepAlive,

  readReply: (body) =>
    body.done ? replyOf(body, readWriting(asString(body.thinking), asString(body.response))) : undefined,
}
