import { clientCalls, replyText } from '../../providers/content.ts'
import { apiNamed } from '../../providers/providers.ts'
import { readFrames } from '../../providers/reply-reader.ts'
import type { Exchange, StoredRequest } from '../../snapshot/exchanges.ts'
import { unpackFrames } from '../../snapshot/frames.ts'
import { groupBy } from '../../util/group-by.ts'
import { asObject, canonicalJson, mapStrings, tryParseJson } from '../../util/json.ts'
import { escapeRegExp } from '../../util/text.ts'

/**
 * Timers may decide which of two identical requests comes first, and so which caller gets which reply. Those replies
 * are samples of one question, so a later request may hold either. Returns a function that makes them read alike, or
 * undefined if `answered` has no such replies.
 */
export function twinBlinder(answered: Exchange[]): ((request: StoredRequest) => StoredRequest) | undefined {
  const marks = new Map<string, string>()
  for (const [index, [request, twins]] of [
    ...groupBy(answered, (own) => canonicalJson(own.request)),
  ].entries()) {
    if (twins.length < 2) continue
    // A word of the request itself could be an edit to the prompt.
    const texts = twins.flatMap(textsOf).filter((text) => !wordsPattern([text]).test(request))
    for (const text of texts) marks.set(text, `[a reply to request ${index}]`)
  }
  if (marks.size < 2) return undefined
  const pattern = wordsPattern([...marks.keys()])
  return (request) => ({
    ...request,
    messages: mapStrings(request.messages, (text) =>
      text.replace(pattern, (found) => marks.get(found) ?? found),
    ),
  })
}

const wordsPattern = (texts: string[]): RegExp =>
  new RegExp(
    `(?<!\\w)(?:${texts
      .toSorted((a, b) => b.length - a.length)
      .map(escapeRegExp)
      .join('|')})(?!\\w)`,
    'g',
  )

/** A reply's text as a caller may pass it on: as it is, within JSON, or the strings of its own JSON. Also its calls' ids. */
function textsOf({ request, response, encoding, status, failure }: Exchange): string[] {
  const api = apiNamed(request.api)
  if (!api?.conversation || status || failure) return []
  const reply =
    encoding === 'frames' ? readFrames(api, unpackFrames(response)).reply : api.readReply(asObject(response))
  const text = replyText(reply?.blocks ?? []).trim()
  const texts = [text, ...clientCalls(reply?.blocks ?? []).map(({ id }) => id)]
  JSON.stringify(tryParseJson(text), (_, value) => (typeof value === 'string' && texts.push(value)) || value)
  return texts.filter(Boolean).flatMap((own) => [own, JSON.stringify(own).slice(1, -1)])
}
