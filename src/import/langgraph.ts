import { asObject, asString, type Json, type JsonObject } from '../util/json.ts'
import { readConversation } from './conversation.ts'
import { type Importer, idOf, inSequence } from './importer.ts'
import { like } from './messages/shape.ts'

/** The state in a snapshot, a checkpoint or a checkpoint's tuple. */
function stateOf({ values, channel_values, checkpoint }: JsonObject): JsonObject {
  return asObject(values ?? channel_values ?? asObject(checkpoint).channel_values)
}

/** Whether this is a state saved before the input was applied, which may have no messages yet. */
const isBeforeInput = (record: JsonObject): boolean =>
  'values' in record && asObject(record.metadata).source === 'input'

/** LangGraph's saved states. Of the states of one thread, the latest is the trace. */
export const langGraph: Importer = {
  recognizes: (record) => Array.isArray(stateOf(record).messages) || isBeforeInput(record),
  open: () =>
    inSequence(take, ({ id, messages, where, labels }) => ({
      ...readConversation({ id, messages }, where),
      labels,
    })),
}

type State = { id?: string; time: string; messages: Json[]; where: string; labels?: Json }

function take(latest: State | undefined, record: JsonObject, where: string): State | undefined {
  const { messages } = stateOf(record)
  if (!Array.isArray(messages)) return latest
  // Checkpoint ids sort by time. The history may be oldest first or newest first.
  const holders = [asObject(record.config).configurable, record.checkpoint].map(asObject)
  const time = asString(holders.map(({ checkpoint_id }) => checkpoint_id).find(like(/^[\da-f-]{36}$/)))
  const id = idOf(record.thread_id, ...holders.map(({ thread_id }) => thread_id))
  const state = { id, time, messages, where, labels: record.labels }
  if (!latest || id === undefined || id !== latest.id) return state
  const isLater = time && latest.time ? time > latest.time : messages.length >= latest.messages.length
  return isLater ? Object.assign(latest, state) : latest
}
