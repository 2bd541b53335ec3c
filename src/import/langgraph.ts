import { asObject, asString, type Json, type JsonObject } from '../util/json.ts'
import { readConversation } from './conversation.ts'
import { type Imported, type Importer, idOf } from './importer.ts'
import { like } from './messages/shape.ts'

/** The state in a snapshot, a checkpoint or a checkpoint's tuple. */
function stateOf({ values, channel_values, checkpoint }: JsonObject): JsonObject {
  return asObject(values ?? channel_values ?? asObject(checkpoint).channel_values)
}

function threadOf({ thread_id, config, checkpoint }: JsonObject): string | undefined {
  return idOf(thread_id, asObject(asObject(config).configurable).thread_id, asObject(checkpoint).thread_id)
}

/** Whether this is a state saved before the input was applied, which may have no messages yet. */
const isBeforeInput = (record: JsonObject): boolean =>
  'values' in record && asObject(record.metadata).source === 'input'

/** LangGraph's saved states. Of the states of one thread, the latest is the trace. */
export const langGraph: Importer = {
  recognizes: (record) => Array.isArray(stateOf(record).messages) || isBeforeInput(record),

  open() {
    let latest: { thread?: string; time: string; messages: Json[]; where: string; labels?: Json } | undefined
    const finish = (): Imported[] => {
      if (!latest) return []
      const { thread, messages, where, labels } = latest
      latest = undefined
      return [{ ...readConversation({ id: thread, messages }, where), labels }]
    }
    return {
      finish,
      push(record, where) {
        const { messages } = stateOf(record)
        if (!Array.isArray(messages)) return []
        const thread = threadOf(record)
        const finished = thread !== undefined && thread === latest?.thread ? [] : finish()
        // A checkpoint's id grows with time, and the history may come in either order.
        const configurable = asObject(asObject(record.config).configurable)
        const time = asString(
          [configurable.checkpoint_id, asObject(record.checkpoint).checkpoint_id].find(
            like(/^[\da-f-]{36}$/),
          ),
        )
        if (!latest || (time && latest.time ? time > latest.time : messages.length >= latest.messages.length))
          latest = { thread, time, messages, where, labels: record.labels }
        return finished
      },
    }
  },
}
