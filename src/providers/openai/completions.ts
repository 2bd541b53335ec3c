import { asNumber, asObject, asObjects, asString, isObject, type JsonObject } from '../../util/json.ts'
import type { ChatApi } from '../api.ts'
import { append, contentText, latest, textEvent } from '../content.ts'
import { openaiChat } from './chat.ts'
import { forModelHaving } from './recognize.ts'

/** OpenAI's legacy Completions, and Mistral's fill-in-the-middle. The prompt is read as one message from the user. */
export const openaiCompletions: ChatApi = {
  name: 'openai-completions',
  path: /(?<!\/chat)\/completions$/,
  recognize: forModelHaving('prompt'),
  stream: { assemble },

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

function assemble(events: JsonObject[], isDone: boolean): JsonObject | undefined {
  const choices: JsonObject[] = []
  for (const { index = 0, text, delta, finish_reason } of events.flatMap((event) =>
    asObjects(event.choices),
  )) {
    const choice = choices.find((other) => other.index === index) ?? { index }
    if (!choices.includes(choice)) choices.push(choice)
    append(choice, { text: asString(text ?? asObject(delta).content) })
    choice.finish_reason = finish_reason ?? choice.finish_reason
  }
  choices.sort((a, b) => asNumber(a.index) - asNumber(b.index))
  const isWhole = choices.length > 0 && (isDone || choices.every((choice) => choice.finish_reason))
  return isWhole ? { ...latest(events), choices } : undefined
}
