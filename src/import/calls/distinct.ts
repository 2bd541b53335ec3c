import { callsIn } from '../../conversations/request.ts'
import type { EventBody } from '../../trace/events.ts'
import { addTo } from '../../util/group-by.ts'
import { canonicalJson } from '../../util/json.ts'
import type { Said } from '../messages.ts'
import {
  byStart,
  eventsOf,
  hasFailed,
  isBlank,
  isUnread,
  type LoggedModelCall,
  type Operation,
  overlap,
} from './operation.ts'
import { outputTokensOf } from './recent-calls.ts'
import { ancestorsIn } from './tree.ts'

type Call = Operation<LoggedModelCall>

/** The deepest nesting that is followed among spans that log the same call. */
const MAX_LAYERS = 20

/** The model calls in order, without duplicates. A framework and a provider's SDK may both log the same call. */
export function distinctCalls(operations: Operation[]): Call[] {
  const ownerOf = ancestorsIn(
    operations,
    (above) =>
      above.kind === 'model' || above.kind === 'tool' || (above.kind === 'wrapper' && !!above.isAgent),
  )
  const calls = operations.filter((operation) => operation.kind === 'model').sort(byStart)
  const inner = new Map<Operation | undefined, Call[]>()
  for (const call of calls) {
    const owner = ownerOf(call)
    // A tracer may leave an ended span active, which makes it the next call's parent. So the times must overlap too.
    addTo(inner, owner?.kind === 'model' && owner !== call && overlap(owner, call) ? owner : undefined, call)
  }

  const thoughts = new Map<Operation | undefined, EventBody[]>()
  for (const thought of operations.filter((operation) => operation.kind === 'thinking').sort(byStart))
    addTo(thoughts, ownerOf(thought), { name: 'thinking', data: { text: thought.text } })
  for (const call of calls) if (thoughts.has(call)) call.thinking = thoughts.get(call)

  const seen = new Set<Call>()
  const resolve = (call: Call, depth = 0): Call[] => {
    seen.add(call)
    const within = depth < MAX_LAYERS ? (inner.get(call) ?? []) : []
    const all = within.flatMap((other) => resolve(other, depth + 1))
    const [first, ...others] = all.filter((other) => !hasFailed(other))
    if (!first) return [call]
    if (!others.length) return [merged(first, call)]
    return [{ ...first, request: better(first.request, call.request) }, ...others]
  }
  const outer = (inner.get(undefined) ?? []).flatMap((call) => resolve(call))
  // Calls that were not reached from the top, as when their parent ids form a cycle.
  const rest = calls.flatMap((call) => (seen.has(call) ? [] : resolve(call, MAX_LAYERS)))
  const withPrompt = (call: Call): Call => {
    const owner = ownerOf(call)
    const prompt = owner?.kind === 'wrapper' ? owner.prompt : undefined
    if (!prompt?.length || flawsOf(call.request) === Infinity) return call
    const hasOwn = eventsOf(call.request).some(({ name }) => name === 'prompt')
    return hasOwn ? call : { ...call, request: [{ isFromModel: false, events: prompt }, ...call.request] }
  }
  const inOrder = (a: Call, b: Call): number => byStart(a, b) || a.request.length - b.request.length
  return withoutDuplicates([...outer, ...rest].sort(inOrder)).map(withPrompt)
}

/** Two independent tracers may log one call, with neither span inside the other. */
function withoutDuplicates(calls: Call[]): Call[] {
  const kept: Call[] = []
  const places = new Map<string | number, number>()
  const askedIn = ({ request }: Call): string => canonicalJson(request.at(-1)?.events)
  for (const call of calls) {
    const keys = [call.responseId, outputTokensOf(call)].flatMap((key) => key ?? [])
    const isDuplicate = (other: Call | undefined): boolean =>
      other !== undefined &&
      overlap(other, call) &&
      (isBlank(other) !== isBlank(call) ||
        (Boolean(call.responseId) &&
          other.responseId === call.responseId &&
          askedIn(other) === askedIn(call)))
    const place = keys.map((key) => places.get(key) ?? -1).find((at) => isDuplicate(kept[at]))
    if (place !== undefined) kept[place] = merged(call, kept[place] as Call)
    else {
      for (const key of keys) places.set(key, kept.length)
      kept.push(call)
    }
  }
  return kept
}

function flawsOf(messages: Said[]): number {
  const events = spokenIn(messages)
  return events.every(isUnread) ? Infinity : events.filter(isUnread).length
}

const spokenIn = (messages: Said[]): EventBody[] => eventsOf(messages).filter(({ name }) => name !== 'tools')

/** Some tracers flatten a request to one text, and leave the calls out of a reply. */
function isFlattened(messages: Said[], other: Said[]): boolean {
  const [only, ...rest] = spokenIn(messages)
  if (rest.length) return false
  return only?.name === 'user'
    ? spokenIn(other).length > 1
    : only?.name === 'text' && callsIn(eventsOf(other)).length > 0
}

const better = (a: Said[], b: Said[]): Said[] =>
  flawsOf(b) < flawsOf(a) || !eventsOf(a).length || (flawsOf(b) === flawsOf(a) && isFlattened(a, b)) ? b : a

/** Merges two logs of one call. `inner` is preferred, since it is closer to the real request. */
function merged(inner: Call, outer: Call): Call {
  const request = better(inner.request, outer.request)
  const hasTools = eventsOf(request).some(({ name }) => name === 'tools')
  const tools = eventsOf([...inner.request, ...outer.request]).filter(({ name }) => name === 'tools')
  const given = Object.entries(inner.response).filter(([, value]) => value !== undefined)
  return {
    ...inner,
    parent: outer.parent,
    thinking: inner.thinking ?? outer.thinking,
    isContinuation: (request === inner.request ? inner : outer).isContinuation,
    request: hasTools ? request : [{ isFromModel: false, events: tools.slice(0, 1) }, ...request],
    reply: better(inner.reply, outer.reply.length ? outer.reply : inner.reply),
    response: { ...outer.response, ...Object.fromEntries(given) },
  }
}
