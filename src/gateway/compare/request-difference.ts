import { isLoopback } from '../../providers/provider-error.ts'
import { apiNamed } from '../../providers/providers.ts'
import { HTTP_API, type StoredRequest } from '../../snapshot/exchanges.ts'
import type { EventBody } from '../../trace/events.ts'
import { asObject, asString, type Json } from '../../util/json.ts'
import { comparedParts } from '../http-requests.ts'
import { withCanonicalSchemas, withSortedResults } from '../requests.ts'
import type { Comparer } from './compare.ts'
import type { Difference } from './difference.ts'
import { differenceOf } from './event-difference.ts'

/** A request as it is compared: a loopback port is dropped, schemas are canonical and parallel results are sorted. */
export function comparable({ api, fields, messages }: StoredRequest): StoredRequest {
  if (api === HTTP_API) {
    // A test's own server gets a new port for each run.
    const url = asString(fields.url)
    return {
      api,
      messages,
      fields: isLoopback(url) ? { ...fields, url: url.replace(/:\d+\//, '/') } : fields,
    }
  }
  return {
    api,
    fields: withCanonicalSchemas(fields),
    messages: withSortedResults(messages, apiNamed(api)?.conversation),
  }
}

/** Whether two requests match. Pass them through `comparable` first to allow for other spellings. */
export function isSameRequest(recorded: StoredRequest, fresh: StoredRequest, comparer: Comparer): boolean {
  if (recorded.api !== fresh.api || recorded.messages.length !== fresh.messages.length) return false
  if (fresh.api === HTTP_API) return comparer.same(...comparedParts(recorded.fields, fresh.fields))
  return comparer.same(recorded.fields, fresh.fields) && comparer.sameItems(recorded.messages, fresh.messages)
}

/** The first difference between two `comparable` requests, named as the prompt, task or tool where possible. */
export function requestDifference(
  recorded: StoredRequest,
  fresh: StoredRequest,
  comparer: Comparer,
): Difference | undefined {
  const changed = comparer.difference.bind(comparer)
  const explained = (before: EventBody[] = [], after: EventBody[] = []): Difference | undefined =>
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
  if (fresh.api === HTTP_API)
    return changed('a recorded HTTP request', ...comparedParts(recorded.fields, fresh.fields))
  const format = apiNamed(fresh.api)?.conversation
  const fields = changed(
    format ? "the request's parameters" : `a request to "${fresh.api}"`,
    recorded.fields,
    fresh.fields,
  )
  if (fields) {
    return (
      changed('the model', recorded.fields.model, fresh.fields.model) ??
      explained(format?.readHead(recorded.fields), format?.readHead(fresh.fields)) ??
      fields
    )
  }

  const read = (message: Json | undefined): EventBody[] | undefined => format?.readMessage(asObject(message))
  for (let index = 0; index < Math.max(recorded.messages.length, fresh.messages.length); index++) {
    const [before, after] = [recorded.messages[index], fresh.messages[index]]
    const difference = changed(`message ${index + 1} of the request`, before, after)
    if (difference) return explained(read(before), read(after)) ?? difference
  }
  return undefined
}
