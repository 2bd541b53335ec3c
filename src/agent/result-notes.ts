import type { Attachment } from '../providers/api.ts'
import type { Json } from '../util/json.ts'

/** What an adapted tool knows of its result beyond the value that it returns. */
export interface ResultNotes {
  /** Whether the tool itself reports an error. When this is absent, the output's wording decides. */
  isError?: boolean
  /** Shown to the model, and only named in the trace. */
  attachments?: Attachment[]
  /** The structured content, or else the text. A result that is stored as `isPartial` holds only this. */
  mainPart?: Json
}

// Notes travel through the context, since `run` is public and its value must stay plain.
const TAKE = Symbol.for('tracegate.takeNotes')
type Taker = { [TAKE]?: (output: unknown, notes: ResultNotes) => void }

/** Hands `notes` on `output` to the `noteTaker` in `context`, if there is one, and returns `output`. */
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
