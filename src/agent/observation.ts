import type { Attachment, Observation } from '../providers/api.ts'
import type { DataOf } from '../trace/events.ts'
import { looksLikeError } from '../trace/looks-like-error.ts'
import { textOf } from '../util/json.ts'

/** A tool's result with its attachments, which go to the model and never enter the trace. */
export type ToolResult = DataOf<'tool.result'> & { attachments?: Attachment[] }

export function toObservation(
  { id, output, isError, attachments }: ToolResult,
  call?: { name: string },
): Observation {
  const text = output === null ? '' : textOf(output)
  return {
    id,
    text: text.trim() ? text : '(The tool returned nothing.)',
    isError: isError ?? looksLikeError(output, call),
    attachments,
  }
}
