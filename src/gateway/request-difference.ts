import type { ConversationFormat } from '../providers/api.ts'
import type { EventBody } from '../trace/events.ts'
import { asObject, type Json } from '../util/json.ts'
import type { Comparer } from './compare.ts'
import type { Difference } from './difference.ts'
import { differenceOf } from './event-difference.ts'
import { type Request, withCanonicalSchemas } from './exchanges.ts'

const VOLATILE_HINT = 'If only a date or an id changes from run to run, see "normalize".'

/** The first way in which an agent's request is not the recorded one, in the user's terms where there are any. */
export function requestDifference(
  format: ConversationFormat,
  recorded: Request,
  fresh: Request,
  comparer: Comparer,
): Difference | undefined {
  const changed = (what: string, before: unknown, after: unknown): Difference | undefined =>
    comparer.same(before, after)
      ? undefined
      : {
          summary: `${what} changed`,
          before: comparer.view(before),
          after: comparer.view(after),
          hint: VOLATILE_HINT,
        }
  const explained = (before: EventBody[], after: EventBody[]): Difference | undefined =>
    after
      .map((event, index) => {
        const other = before[index]
        if (other?.name !== event.name) return undefined
        if (other.name === 'tool.result' && event.name === 'tool.result') {
          return changed("a tool's result", other.data.output, event.data.output)
        }
        return differenceOf(other, event, comparer, [])
      })
      .find(Boolean)

  if (recorded.api !== fresh.api) return changed('the API', recorded.api, fresh.api)
  const fields = changed(
    "the request's parameters",
    withCanonicalSchemas(recorded.fields),
    withCanonicalSchemas(fresh.fields),
  )
  if (fields) {
    return (
      changed('the model', recorded.fields.model, fresh.fields.model) ??
      explained(format.readHead(recorded.fields), format.readHead(fresh.fields)) ??
      fields
    )
  }

  const read = (message: Json | undefined): EventBody[] => format.readMessage(asObject(message))
  for (let index = 0; index < Math.max(recorded.messages.length, fresh.messages.length); index++) {
    const [before, after] = [recorded.messages[index], fresh.messages[index]]
    const difference = changed(`message ${index + 1} of the request`, before, after)
    if (difference) return explained(read(before), read(after)) ?? difference
  }
  return undefined
}
