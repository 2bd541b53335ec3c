import type { Observation } from '../providers/api.ts'
import type { DataOf } from '../trace/events.ts'
import { looksLikeError } from '../trace/looks-like-error.ts'
import { textOf } from '../util/json.ts'

export function toObservation(
  { id, output, isError }: DataOf<'tool.result'>,
  call?: { name: string },
): Observation {
  const text = output === null ? '' : textOf(output)
  return {
    id,
    text: text.trim() ? text : '(The tool returned nothing.)',
    isError: isError ?? looksLikeError(output, call),
  }
}
