import { asObjects } from '../../util/json.ts'
import { readContent } from './content.ts'
import { type MessageFormat, unknownMessage } from './format.ts'
import { present, strangersIn } from './shape.ts'

/** One of Gemini's `contents`. Its parts have no type, and a user's may have no role. */
export const geminiContent: MessageFormat = {
  recognizes: ({ role, parts, content, kind }) =>
    role === 'model' ||
    (typeof parts === 'object' &&
      present(parts) &&
      !present(content) &&
      !kind &&
      [undefined, null, 'user', 'system', 'function', 'tool'].includes(role as string) &&
      !asObjects(parts).some(({ type }) => type)),

  read(message) {
    const { role, parts = message.content } = message
    const isFromModel = role === 'model'
    // A message with no role is the user's, unless it has an unknown field, which could be the role.
    if (!present(parts) || (!role && strangersIn(message, ['parts']).length))
      return unknownMessage(message, isFromModel)
    const speaker = isFromModel ? 'assistant' : role === 'system' ? role : 'user'
    return [{ isFromModel, events: readContent(speaker, parts) }]
  },
}
