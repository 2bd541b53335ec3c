import { clientCalls, replyText } from '../../providers/content.ts'
import { apiNamed } from '../../providers/providers.ts'
import { readFrames } from '../../providers/reply-reader.ts'
import type { Exchange, StoredRequest } from '../../snapshot/exchanges.ts'
import { unpackFrames } from '../../snapshot/frames.ts'
import { groupBy } from '../../util/group-by.ts'
import { asObject, canonicalJson, mapStrings, tryParseJson } from '../../util/json.ts'
import { escapeRegExp } from '../../util/text.ts'

/**
 * Two identical requests may swap order on replay, and so swap replies. A later request may then quote either reply.
 * Returns a function that replaces both replies with one marker, or undefined if `answered` has no such pair.
 */
export function twinBlinder(answered: Exchange[]): ((request: StoredRequest) => StoredRequest) | undefined {
  const marks = new Map<string, string>()
  for (const [index, [request, twins]] of [
    ...groupBy(answered, (own) => canonicalJson(own.request)),
  ].entries()) {
    if (twins.length < 2) continue
    // Skip text that the request also contains, since a change there could be a prompt edit.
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

/** The forms in which a caller may quote a reply: plain, JSON-escaped, its JSON's strings, and its tool call ids. */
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
