import type { DataOf, EventBody } from '../../trace/events.ts'
import type { Json, JsonObject } from '../../util/json.ts'
import { unread } from '../importer.ts'
import { describe, type FieldCheck } from './shape.ts'

/** One message, or one step of a message that holds several. */
export interface Said {
  isFromModel: boolean
  events: EventBody[]
  /** What the log says of the model call behind it. */
  response?: DataOf<'model.response'>
  /** It may be only a piece of a reply, whose other pieces stand next to it. */
  isItem?: boolean
}

/** One way of writing a message. */
export interface MessageFormat {
  /** Looks only at fields that no other format has. `read` checks the rest. */
  recognizes(message: JsonObject): boolean
  read(message: JsonObject): Said[]
}

export type Role = 'system' | 'user' | 'assistant'

/** One way of writing the parts of a message's content. */
export interface PartFormat {
  knows: FieldCheck
  read(role: Role, parts: JsonObject[]): EventBody[]
}

export const unknownPart = (part: Json | undefined): EventBody => unread('part', describe('a part', part))

export const unknownMessage = (message: Json | undefined, isFromModel = false): Said[] => [
  { isFromModel, events: [unread('part', describe('a message', message))] },
]

/** The `unread` note for a compaction. `Transcript` drops it if the log still holds the replaced turns. */
export const COMPACTED = 'the earlier turns were replaced by a summary'
