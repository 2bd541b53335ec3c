import { canonicalJson } from '../../util/json.ts'
import type { Said } from '../messages.ts'
import {
  addTo,
  byStart,
  CLOCK_STEP,
  eventsOf,
  hasFailed,
  isUnread,
  type ModelCall,
  type Operation,
  type Wrapper,
} from './operation.ts'

type Call = Operation<ModelCall>

/** No call is logged by more layers than this. */
const MAX_LAYERS = 20

/** Gives the function that finds the nearest operation above one for which `matches` holds. */
export function ancestorsIn(
  operations: Operation[],
  matches: (operation: Operation) => boolean,
): (operation: Operation) => Operation | undefined {
  const byId = new Map(operations.map((operation) => [operation.id, operation]))
  byId.delete(undefined)
  const found = new Map<Operation, Operation | undefined>()
  return (operation) => {
    const passed = new Set<Operation>()
    let above = byId.get(operation.parent)
    for (
      ;
      above && !matches(above) && !found.has(above) && !passed.has(above);
      above = byId.get(above.parent)
    )
      passed.add(above)
    const nearest = above && (matches(above) ? above : found.get(above))
    for (const other of passed) found.set(other, nearest)
    return nearest
  }
}

/** The model calls in their order, each once, though a framework and a provider's SDK may both log it. */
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
    // A tracer may leave a span current after its end, so that the next call seems to be within it.
    addTo(inner, owner?.kind === 'model' && owner !== call && overlap(owner, call) ? owner : undefined, call)
  }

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
  // Those whose parents go in a circle.
  const rest = calls.flatMap((call) => (seen.has(call) ? [] : resolve(call, MAX_LAYERS)))
  const withPrompt = (call: Call): Call => {
    const owner = ownerOf(call)
    const prompt = owner?.kind === 'wrapper' ? owner.prompt : undefined
    if (!prompt?.length || flawsOf(call.request) === Infinity) return call
    const hasOwn = eventsOf(call.request).some(({ name }) => name === 'prompt')
    return hasOwn ? call : { ...call, request: [{ isFromModel: false, events: prompt }, ...call.request] }
  }
  const inOrder = (a: Call, b: Call): number => byStart(a, b) || a.request.length - b.request.length
  return withoutTwins([...outer, ...rest].sort(inOrder)).map(withPrompt)
}

const overlap = (a: Call, b: Call): boolean =>
  [a, b].some(({ start, end }) => {
    const middle = (start + end) / 2
    return Math.max(a.start, b.start) <= middle && middle <= Math.min(a.end, b.end)
  })

/** Two tracers that do not know of each other log a call side by side. */
function withoutTwins(calls: Call[]): Call[] {
  const kept: Call[] = []
  const places = new Map<string | undefined, number>()
  const askedIn = ({ request }: Call): string => canonicalJson(request.at(-1)?.events)
  for (const call of calls) {
    const place = call.responseId ? places.get(call.responseId) : undefined
    const twin = place === undefined ? undefined : kept[place]
    const isSame =
      twin &&
      overlap(twin, call) &&
      ([twin, call].some(({ request }) => flawsOf(request) === Infinity) || askedIn(twin) === askedIn(call))
    if (isSame) kept[place as number] = merged(call, twin)
    else places.set(call.responseId, kept.push(call) - 1)
  }
  return kept
}

function flawsOf(messages: Said[]): number {
  const events = eventsOf(messages)
  return events.every(({ name }) => name === 'tools' || name === 'unread')
    ? Infinity
    : events.filter(isUnread).length
}

const better = (a: Said[], b: Said[]): Said[] => (flawsOf(b) < flawsOf(a) || !eventsOf(a).length ? b : a)

/** The inner one is nearer to what was sent. */
function merged(inner: Call, outer: Call): Call {
  const request = better(inner.request, outer.request)
  const hasTools = eventsOf(request).some(({ name }) => name === 'tools')
  const tools = eventsOf([...inner.request, ...outer.request]).filter(({ name }) => name === 'tools')
  const given = Object.entries(inner.response).filter(([, value]) => value !== undefined)
  return {
    ...inner,
    parent: outer.parent,
    isContinuation: (request === inner.request ? inner : outer).isContinuation,
    request: hasTools ? request : [{ isFromModel: false, events: tools.slice(0, 1) }, ...request],
    reply: better(inner.reply, outer.reply.length ? outer.reply : inner.reply),
    response: { ...outer.response, ...Object.fromEntries(given) },
  }
}

/** The wrappers that tell of a model call which the log does not hold. */
export function emptyWrappers(operations: Operation[]): Operation<Wrapper>[] {
  const wrappers = operations.filter((operation) => operation.kind === 'wrapper')
  const calls = operations.filter((operation) => operation.kind === 'model').sort(byStart)
  if (!calls.length) return wrappers
  let [next, latestEnd] = [0, -Infinity]
  // By time, since exports leave out the spans that would link the two.
  return wrappers
    .filter(({ calledModel }) => calledModel)
    .sort((a, b) => a.end - b.end)
    .filter((wrapper) => {
      for (let call = calls[next]; call && call.start <= wrapper.end; call = calls[++next])
        latestEnd = Math.max(latestEnd, call.end)
      return latestEnd < wrapper.start + Math.min(CLOCK_STEP, (wrapper.end - wrapper.start) / 2)
    })
}
