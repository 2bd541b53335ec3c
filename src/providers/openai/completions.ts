import { asNumber, asObject, asObjects, asString, isObject, type JsonObject } from '../../util/json.ts'
import type { Assembler, ChatApi, Delta } from '../api.ts'
import { contentText, streamFailure, textEvent } from '../content.ts'
import { openaiChat } from './chat.ts'
import { forModelHaving } from './recognize.ts'

/** OpenAI's legacy Completions, and Mistral's fill-in-the-middle. The prompt is read as one message from the user. */
export const openaiCompletions: ChatApi = {
  name: 'openai-completions',
  path: /(?<!\/chat)\/completions$/,
  recognize: forModelHaving('prompt'),
  stream: { assembler: completionsAssembler },

  conversation: {
    messagesField: 'prompt',
    readHead: () => [],
    readMessage: ({ content }) => textEvent('user', contentText(content)),
    isFromModel: () => false,
    resultIdOf: () => undefined,
    withResult: (part) => part,
  },

  readReply(body) {
    const { text, message, finish_reason } = asObjects(body.choices)[0] ?? {}
    if (typeof text !== 'string' && !isObject(message)) return undefined
    return openaiChat.readReply({
      ...body,
      choices: [{ message: message ?? { content: text }, finish_reason }],
    })
  },
}

function completionsAssembler(onDelta?: (delta: Delta) => void): Assembler {
  const body: JsonObject = {}
  const choices = new Map<number, JsonObject>()
  return {
    push({ choices: pieces, error, ...rest }) {
      if (error) throw streamFailure(error)
      for (const [field, value] of Object.entries(rest)) body[field] = value ?? body[field]
      for (const piece of asObjects(pieces)) {
        const index = asNumber(piece.index)
        const sofar = choices.get(index)
        const text = asString(piece.text ?? asObject(piece.delta).content)
        const finish_reason = piece.finish_reason ?? sofar?.finish_reason
        choices.set(index, { index, text: asString(sofar?.text) + text, finish_reason })
        if (text) onDelta?.({ type: 'text', text })
      }
    },
    finish(isDone) {
      const all = [...choices.values()].sort((a, b) => asNumber(a.index) - asNumber(b.index))
      const isWhole = all.length > 0 && (isDone || all.every((choice) => choice.finish_reason))
      return isWhole ? { ...body, choices: all } : undefined
    },
  }
}
