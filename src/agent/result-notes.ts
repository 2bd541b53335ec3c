import type { Attachment } from '../providers/api.ts'
import type { Json } from '../util/json.ts'

/** What an adapted tool knows of its result beyond the value that it returns. */
export interface ResultNotes {
  /** The tool's own word, where the output's wording would otherwise decide. */
  isError?: boolean
  /** Shown to the model, and only named in the trace. */
  attachments?: Attachment[]
  /** What a format 1 snapshot holds for the same result. */
  format1Output?: Json
}

// Notes travel through the context, since `run` is public and its value must stay plain.
const TAKE = Symbol.for('tracegate.takeNotes')
type Taker = { [TAKE]?: (output: unknown, notes: ResultNotes) => void }

/** Returns `output`, having left notes on it with whoever made `context`. */
export function withNotes<Output>(context: object, output: Output, notes: ResultNotes): Output {
  ;(context as Taker)[TAKE]?.(output, notes)
  return output
}

/** `taker` is spread into one call's context. A wrapper that returns another value voids the notes. */
export function noteTaker(): { taker: Taker; notesOn(value: unknown): ResultNotes } {
  const taken = new Map<unknown, ResultNotes>()
  return {
    taker: { [TAKE]: (output, notes) => taken.set(output, notes) },
    notesOn: (value) => taken.get(value) ?? {},
  }
}
