import type { DataOf, EventBody } from '../../trace/events.ts'
import type { Json, JsonObject } from '../../util/json.ts'
import { unread } from '../importer.ts'
import { describe, type FieldCheck } from './shape.ts'

/** One message, or one step of a message that holds several. */
export interface Said {
  isFromModel: boolean
  events: EventBody[]
  /** The model, usage and stop reason of the call that produced it, if they were logged. */
  response?: DataOf<'model.response'>
  /** True if it may be one piece of a reply. Adjacent pieces are joined into one step. */
  isItem?: boolean
}

/** A reader for one message format. */
export interface MessageFormat {
  /** Looks only at fields that no other format has. `read` checks the rest. */
  recognizes(message: JsonObject): boolean
  read(message: JsonObject): Said[]
}

export type Role = 'system' | 'user' | 'assistant'

/** A reader for one format of content parts. */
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
