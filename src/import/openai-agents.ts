import { asObjects, type Json, type JsonObject } from '../util/json.ts'
import { readConversation } from './conversation.ts'
import { eachRecord, type Importer } from './importer.ts'
import { messagesIn } from './messages.ts'

const itemsOf = ({ generatedItems, newItems }: JsonObject): Json | undefined => generatedItems ?? newItems

/** A run of the OpenAI Agents SDK: its saved `state`, or its `input` and `newItems`. */
export const openaiAgents: Importer = {
  recognizes: (record) => asObjects(itemsOf(record)).some(({ rawItem }) => rawItem),
  open: () =>
    eachRecord((record, where) => {
      const { id, instructions, originalInput = record.input } = record
      const messages = [...(messagesIn({ input: originalInput }) ?? []), ...(itemsOf(record) as Json[])]
      return readConversation({ id, instructions, messages }, where)
    }),
}
