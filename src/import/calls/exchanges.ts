import { callsIn, requestOf } from '../../conversations/request.ts'
import { isHandoff } from '../../trace/agents/labels.ts'
import type { EventBody } from '../../trace/events.ts'
import { unread } from '../importer.ts'
import {
  type AnsweredModelCall,
  eventsOf,
  hasFailed,
  isUnread,
  type LoggedModelCall,
  type Operation,
} from './operation.ts'

/** Turns a model call into a step, with an `unread` event for anything that the log lacks. */
export function exchangeOf(call: Operation<LoggedModelCall>, index: number): AnsweredModelCall {
  const { label, reply, fix } = call
  // A logged reply may hold a whole agent loop. Its earlier steps are then treated as part of the request.
  const from = reply.findLastIndex(({ isFromModel }) => !isFromModel) + 1
  const loop = from < reply.length && reply[0]?.isFromModel ? reply.slice(0, from) : []
  const request = requestOf([...call.request, ...loop], call.isContinuation)
  // If a request starts with a tool result, the server must be keeping the conversation.
  const opening = eventsOf(request.parts).find(({ name }) => name !== 'tools')?.name
  if (request.parts.length === 1)
    request.isContinuation ||=
      opening === 'tool.result' || Boolean(call.isThreaded && index && !request.prompt)
  const said = eventsOf(reply.slice(loop.length))
  const blocks = said.some(({ name }) => name === 'thinking') ? said : [...(call.thinking ?? []), ...said]

  const given = { ...call.response }
  for (const [name, value] of Object.entries(reply.at(-1)?.response ?? {}))
    if (value !== undefined) Object.assign(given, { [name]: value })
  const answered = new Set(blocks.flatMap(({ name, data }) => (name === 'tool.result' ? data.id : [])))
  for (const { data } of callsIn(blocks)) if (answered.has(data.id)) data.server = true
  const hasCalls = callsIn(blocks).length > 0

  const lacks = (what: string): EventBody => unread('content', `${label} ${what}${fix ? `. ${fix}` : ''}`)
  const flaws: EventBody[] = []
  const hasRequest = eventsOf(request.parts).some(({ name }) => name !== 'tools')
  const hasReply = reply.length > 0 || hasFailed(call)
  if (!hasRequest && !call.isContinuation) flaws.push(lacks(hasReply ? 'has no request' : 'has no messages'))
  else if (!hasReply) flaws.push(lacks('has no reply'))
  else if (blocks.some(({ name }) => name === 'user' || name === 'prompt'))
    flaws.push(unread('part', `the reply in ${label} has messages that are not from the model`))
  else if (
    given.stop === 'tool_use' &&
    !blocks.some((block) => block.name === 'tool.call' || isUnread(block))
  )
    flaws.push(unread('part', `${label} stopped to call tools, but has no tool calls`))
  if (blocks.some(({ name, data }) => name === 'tool.call' && !data.name))
    flaws.push(unread('part', `${label} has a call with no name`))
  for (const [index, { events }] of request.parts.slice(0, -1).entries()) {
    const lost = callsIn(events).find(({ data }) => !isHandoff(data.name))
    const around = [...events, ...(request.parts[index + 1]?.events ?? [])]
    if (lost && !around.some(({ name }) => name === 'tool.result'))
      request.parts[0]?.events.push(unread('content', `the result of ${lost.data.name} is missing`))
  }
  // An `unread` event in a reply means that its calls are unknown. So a logged reply's flaws go in its request.
  if (hasReply) request.parts[0]?.events.push(...flaws.splice(0))

  return {
    ...call,
    request,
    blocks: [...blocks.filter(({ name }) => name !== 'user' && name !== 'prompt'), ...flaws],
    response: { ...given, stop: given.stop === 'end' && hasCalls ? 'tool_use' : given.stop },
  }
}
