import { asObject, type Json, type JsonObject, tryParseJson } from '../../util/json.ts'
import { type MessageFormat, unknownMessage } from './format.ts'
import { uiMessage } from './ui.ts'

/** A row of Mastra's table of messages holds it as text. */
function contentOf({ content }: JsonObject): JsonObject {
  const isText = typeof content === 'string' && content.startsWith('{"format":')
  return asObject(isText ? tryParseJson(content) : content)
}

const isNumber = (value: Json | undefined): boolean => typeof value === 'number'

/** A message as Mastra stores it. Its content is a UI message of the AI SDK. */
export const mastraMessage: MessageFormat = {
  recognizes: (message) => typeof message.role === 'string' && isNumber(contentOf(message).format),

  read(message) {
    const inner = { ...contentOf(message), role: message.role }
    return uiMessage.recognizes(inner)
      ? uiMessage.read(inner)
      : unknownMessage(inner, inner.role === 'assistant')
  },
}
