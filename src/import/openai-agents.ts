import { asObjects, type Json, type JsonObject } from '../util/json.ts'
import { readConversation } from './conversation.ts'
import { append, eachRecord, type Importer, unread } from './importer.ts'
import { messagesIn } from './messages.ts'

const itemsOf = ({ generatedItems, newItems }: JsonObject): Json | undefined => generatedItems ?? newItems

/** A run of the OpenAI Agents SDK: its saved `state`, or its `input` and `newItems`. */
export const openaiAgents: Importer = {
  recognizes: (record) => asObjects(itemsOf(record)).some(({ rawItem }) => rawItem),
  open: () =>
    eachRecord((record, where) => {
      const { id, instructions, originalInput = record.input } = record
      const asked = messagesIn({ input: originalInput })
      const messages = [...(asked ?? []), ...(itemsOf(record) as Json[])]
      const trace = readConversation({ id, instructions, messages }, where)
      if (!asked) append(trace, [unread('task', 'the run\'s "input", which the log does not hold')])
      return trace
    }),
}
