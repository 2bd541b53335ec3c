import type { EventBody, StoredMessage } from '../trace/events.ts'
import { textWithCalls } from '../trace/history.ts'
import { canonicalJson } from '../util/json.ts'
import { callsIn, type Part, type ReadRequest } from './request.ts'

/** A message's text without whitespace and with one mark for images, since APIs and SDKs differ in both. */
const gist = (text: string): string =>
  text.replace(/\[\w{0,12}(?:image|file)\w{0,12}\]/g, '[image]').replace(/\s/g, '')

/**
 * Removes the task's history from a request, since the trace stores that history once and not as steps. The agent may
 * have dropped some messages, or added to the assistant's text.
 */
export function withoutHistory(request: ReadRequest, history: StoredMessage[], input = ''): ReadRequest {
  if (!history.length) return request
  let left = history.map((message) => ({
    role: message.role,
    unseen: gist(message.text),
    whole: gist(textWithCalls(message)),
  }))
  let calls = history.flatMap(({ toolCalls = [] }) =>
    toolCalls.map(({ name, input }) => canonicalJson([name, input])),
  )
  const ids: string[] = []
  function isEarlier(role: StoredMessage['role'], text: string): boolean {
    const said = gist(text)
    const at = left.findIndex(
      (message) =>
        message.role === role &&
        (message.unseen.startsWith(said) ||
          message.unseen.replaceAll('[image]', '') === said ||
          (role === 'assistant' && said.includes(message.unseen || message.whole))),
    )
    const found = left[at]
    // Messages after the task's input belong to the run, so stop matching them against the history.
    if (!found && role === 'user' && said === gist(input)) [left, calls] = [[], []]
    if (found) {
      // One message may come as several parts.
      found.unseen = found.unseen.slice(said.length)
      left = left.slice(found.unseen ? at : at + 1)
    }
    return found !== undefined
  }

  /** Removes one item that equals `key`, and says whether there was one. */
  const take = (list: string[], key: string): boolean =>
    list.includes(key) && list.splice(list.indexOf(key), 1).length > 0
  const isEarlierCall = ({ name, data }: EventBody): boolean =>
    name === 'tool.call'
      ? take(calls, canonicalJson([data.name, data.input])) && ids.push(data.id) > 0
      : name === 'tool.result' && take(ids, data.id)

  const parts: Part[] = []
  for (const { isFromModel, events } of request.parts) {
    const own = events.filter((event) => !isEarlierCall(event))
    if (request.lastMessage && events.includes(request.lastMessage)) calls = []
    const kept = callsIn(own).length
      ? own
      : own.filter((event) => {
          if (event === request.lastMessage || (event.name !== 'user' && event.name !== 'text')) return true
          return !isEarlier(isFromModel ? 'assistant' : 'user', event.data.text)
        })
    const last = parts.at(-1)
    if (last?.isFromModel === isFromModel) last.events.push(...kept)
    else if (!last || kept.length || !events.length) parts.push({ isFromModel, events: [...kept] })
  }
  return { ...request, parts }
}
