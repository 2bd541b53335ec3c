import { asObject, asString, type JsonObject } from '../../util/json.ts'
import { decoded } from '../fields.ts'
import { type MessageFormat, unknownMessage } from './format.ts'
import { oneOf } from './shape.ts'
import { uiMessage } from './ui.ts'

/** A message's `content`, which a row of Mastra's table of messages holds as JSON text. */
function contentOf({ content }: JsonObject): JsonObject {
  return asObject(typeof content === 'string' && content.includes('"parts"') ? decoded(content) : content)
}

const isStored = ({ format, parts }: JsonObject): boolean =>
  format === 2 ||
  (Array.isArray(parts) && parts.some((part) => oneOf('text', 'tool-invocation')(asObject(part).type)))

/** A message as Mastra stores it. Its content is a UI message of the AI SDK. */
export const mastraMessage: MessageFormat = {
  recognizes: (message) => typeof message.role === 'string' && isStored(contentOf(message)),

  read(message) {
    const content = contentOf(message)
    const isSignal = message.role === 'signal'
    // An `error` part is Mastra's own note of a failed model call, so it is dropped.
    const parts = Array.isArray(content.parts)
      ? content.parts.filter((part) => asObject(part).type !== 'error')
      : content.parts
    const inner = { ...content, parts, role: isSignal ? 'user' : message.role }
    if (!uiMessage.recognizes(inner))
      return unknownMessage({ ...content, role: inner.role }, inner.role === 'assistant')
    const said = uiMessage.read(inner)
    // The model sees every signal, but only the `user` types are the user's words. The rest are context.
    if (!isSignal || /^user/.test(asString(asObject(asObject(content.metadata).signal).type))) return said
    return said.map(({ events }) => ({
      isFromModel: false,
      events: events.map((event) => (event.name === 'user' ? { name: 'context', data: event.data } : event)),
    }))
  },
}
