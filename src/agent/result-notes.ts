import type { Attachment } from '../providers/api.ts'
import type { Json } from '../util/json.ts'

/** Extra facts about the result of an MCP or runnable tool, beyond its return value. */
export interface ResultNotes {
  /** Whether the tool itself reports an error. When this is absent, the output's wording decides. */
  isError?: boolean
  /** Shown to the model, and only named in the trace. */
  attachments?: Attachment[]
  /** The structured content, or else the text. A result that is stored as `isPartial` holds only this. */
  mainPart?: Json
}

// Notes are passed through the context, because `run` is public and must return a plain value.
const TAKE = Symbol.for('tracegate.takeNotes')
type Taker = { [TAKE]?: (output: unknown, notes: ResultNotes) => void }

/** Attaches `notes` to `output`, if `context` has a `noteTaker`. Returns `output`. */
export function withNotes<Output>(context: object, output: Output, notes: ResultNotes): Output {
  ;(context as Taker)[TAKE]?.(output, notes)
  return output
}

/** Collects one call's notes: spread `taker` into its context. A wrapper that returns another value loses the notes. */
export function noteTaker(): { taker: Taker; notesOn(value: unknown): ResultNotes } {
  const taken = new Map<unknown, ResultNotes>()
  return {
    taker: { [TAKE]: (output, notes) => taken.set(output, notes) },
    notesOn: (value) => taken.get(value) ?? {},
  }
}
