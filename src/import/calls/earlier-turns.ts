import { type Part, type ReadRequest, requestOf, toldIn } from '../../conversations/request.ts'
import type { EventBody, StoredMessage } from '../../trace/events.ts'
import { historyOf } from '../../trace/history.ts'
import { type AnsweredModelCall, eventsOf } from './operation.ts'

/** A user message's text without white space, for comparing: logs differ in how they join its parts. */
const wordsOf = (event: EventBody): string | undefined =>
  event.name === 'user' ? event.data.text.replace(/\s/g, '') : undefined

/**
 * The trace of one chat turn repeats the earlier turns, which belong to other traces. This removes them from the
 * requests, and returns them as the run's history.
 */
export function takeEarlierTurns(exchanges: AnsweredModelCall[]): StoredMessage[] {
  const parts = withEarlierTurns(exchanges)
  const opening = parts?.flatMap(({ events }) => events.find(wordsOf) ?? []).at(-1)
  if (!parts || !opening) return []
  const events = eventsOf(parts)
  const earlier = events.slice(0, events.indexOf(opening))
  const words = wordsOf(opening)
  const repeats = earlier.filter((event) => wordsOf(event) === words).length
  for (const exchange of exchanges) {
    const same = toldIn(exchange.request.parts).filter((event) => wordsOf(event) === words)
    const first = same[repeats] ?? same.at(-1)
    if (first) exchange.request = startingAt(first, exchange.request)
  }
  return historyOf(earlier)
}

/** The parts of the first request that has earlier turns: a reply from outside this trace, then a user message. */
function withEarlierTurns(exchanges: AnsweredModelCall[]): Part[] | undefined {
  const heard = new Set<string | undefined>()
  const replies = new Set<string>()
  const keysOf = (events: EventBody[]): string[] =>
    events.flatMap(({ name, data }) =>
      name === 'text' ? data.text.trim() : name === 'tool.call' ? data.id : [],
    )
  for (const { request, blocks } of exchanges) {
    const { parts } = request
    const said = toldIn(parts).flatMap((event) => wordsOf(event) ?? [])
    const before = parts.slice(
      0,
      Math.max(
        0,
        parts.findLastIndex(({ events }) => events.some(wordsOf)),
      ),
    )
    if (before.length && !heard.has(said[0]) && !keysOf(eventsOf(before)).some((key) => replies.has(key)))
      return parts
    for (const words of said) heard.add(words)
    for (const key of keysOf(blocks)) replies.add(key)
  }
  return undefined
}

function startingAt(first: EventBody, request: ReadRequest): ReadRequest {
  const at = request.parts.findIndex(({ events }) => events.includes(first))
  if (at < 1) return request
  const [part, ...later] = request.parts.slice(at) as [Part, ...Part[]]
  const index = part.events.indexOf(first)
  const standing = [...toldIn(request.parts.slice(0, at)), ...part.events.slice(0, index)].filter(
    ({ name }) => name === 'prompt' || name === 'tools',
  )
  const head = { isFromModel: false, events: [...standing, ...part.events.slice(index)] }
  return requestOf([head, ...later], request.isContinuation)
}
