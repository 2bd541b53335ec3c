import { callsIn, type ReadRequest } from '../../conversations/request.ts'
import { replyText } from '../../providers/content.ts'
import { isHandoff } from '../../trace/agents/labels.ts'
import type { DataOf, EventBody } from '../../trace/events.ts'
import { addTo } from '../../util/group-by.ts'
import { canonicalJson } from '../../util/json.ts'
import { unread } from '../importer.ts'
import { type AnsweredModelCall, CLOCK_STEP, isUnread, type Operation, type ToolRun } from './operation.ts'

/** A tool call from a reply, with its result and its span once they are found. */
export interface TrackedCall {
  data: DataOf<'tool.call'>
  exchange: AnsweredModelCall
  /** The call's result, from the first request that holds it. `by` is that request's model call. */
  answer?: { result: DataOf<'tool.result'>; by: AnsweredModelCall }
  run?: Operation<ToolRun>
}

type Call = Pick<DataOf<'tool.call'>, 'name'> & Pick<ToolRun, 'input'>

const signatureOf = ({ name, input }: Call): string => `input ${canonicalJson([name, input])}`

/** Requests with the same prompt and first message count as one conversation. */
const conversationOf = ({ prompt, parts }: ReadRequest): string =>
  canonicalJson([prompt, parts[0]?.events.find(({ name }) => name === 'user')?.data])

/** Matches each tool call to its result and its span. Logs may drop a call's id, or use two ids for one call. */
export class ToolCalls {
  readonly unread: EventBody[] = []
  readonly #byExchange = new Map<AnsweredModelCall, TrackedCall[]>()
  /** By id, by name and input, and by name alone. */
  readonly #byKey = new Map<string, TrackedCall[]>()
  /** For each key, how many of its leading calls can no longer be matched to a tool's span. */
  readonly #passed = new Map<string, number>()
  readonly #broughtAlong = new Set<string>()
  readonly #latest = new Map<string, AnsweredModelCall>()
  readonly #continued = new Set<AnsweredModelCall>()
  #lastCaller: AnsweredModelCall | undefined

  of(exchange: AnsweredModelCall): TrackedCall[] {
    return this.#byExchange.get(exchange) ?? []
  }

  /** Adds a model call, and repairs the ids of its tool calls and results. Call it in time order. */
  add(exchange: AnsweredModelCall): void {
    const { request, blocks } = exchange
    const conversation = conversationOf(request)
    const previous = this.#latest.get(conversation)
    this.#latest.set(conversation, exchange)
    const depth = previous?.request.parts.length ?? Infinity
    if (previous && request.parts.length > depth) this.#continued.add(previous)

    const aliases = new Map<string, string>()
    for (const [index, part] of request.parts.entries()) {
      if (!part.isFromModel) continue
      if (previous && index === depth) this.#restoreText(previous, part.events)
      const others = new Set<EventBody>()
      for (const event of callsIn(part.events)) {
        event.data.id ||= event.data.name
        if (this.#byKey.has(`id ${event.data.id}`)) continue
        if (this.#byKey.has(signatureOf(event.data))) {
          aliases.set(event.data.id, signatureOf(event.data))
          others.add(event)
          continue
        }
        this.#broughtAlong.add(event.data.id).add(event.data.name)
        if (previous && index === depth && !previous.blocks.some(isUnread))
          this.unread.push(unread('part', `${previous.label} lacks the call of ${event.data.name}`))
      }
      // Drop known calls that this request repeats under another id, or they would count twice.
      if (others.size) part.events = part.events.filter((event) => !others.has(event))
    }
    this.#noteResults(exchange, previous, aliases)
    for (const { data } of callsIn(blocks)) this.#track(data, exchange)
  }

  /** Some logs omit the text of a reply that has calls. `repeated` is the next request's copy. */
  #restoreText(exchange: AnsweredModelCall, repeated: EventBody[]): void {
    if (!this.of(exchange).length || replyText(exchange.blocks)) return
    const at = exchange.blocks.findIndex(({ name }) => name === 'tool.call')
    const texts = repeated.filter(({ name, data }) => name === 'text' && data.text.trim())
    exchange.blocks = exchange.blocks.toSpliced(at, 0, ...texts.slice(0, 1))
  }

  #noteResults(
    exchange: AnsweredModelCall,
    previous: AnsweredModelCall | undefined,
    aliases: Map<string, string>,
  ): void {
    const { parts } = exchange.request
    const isOpen = ({ answer }: TrackedCall): boolean => !answer
    const hasResults = parts.at(-1)?.events.some(({ name }) => name === 'tool.result')
    const caller = hasResults && (previous && this.of(previous).some(isOpen) ? previous : this.#lastCaller)
    const open = new Map<string, TrackedCall[]>()
    for (const call of caller ? this.of(caller).toReversed() : [])
      for (const key of [...keysOf(call.data), 'name ']) addTo(open, key, call)
    const next = (key = ''): TrackedCall | undefined => {
      const calls = open.get(key) ?? []
      while (calls.at(-1)?.answer) calls.pop()
      return calls.at(-1)
    }
    const hasIds = caller && !this.of(caller).every(hasNoId)
    const isRetry = parts.length > 1 && parts.length === previous?.request.parts.length

    for (const [index, { events, isFromModel }] of parts.entries()) {
      if (isFromModel) continue
      const results = events.flatMap(({ name, data }) => (name === 'tool.result' ? data : []))
      const before = callsIn(parts[index - 1]?.events ?? []).map(({ data }) => data)
      const brought = before.filter(({ id }) => !this.#byKey.has(`id ${id}`))
      const broughtIds = new Set(brought.map(({ id }) => id))
      for (const [place, result] of results.entries()) {
        const same = this.#byKey.get(`id ${result.id}`)
        if (!same && brought.length) {
          if (!broughtIds.has(result.id)) result.id = brought[place]?.id ?? result.id
          if (broughtIds.has(result.id)) continue
        }
        const isLast = index === parts.length - 1
        let call = same?.length === 1 && !same.some(hasNoId) ? same[0] : undefined
        // Only results in the last message are matched loosely.
        // An earlier one with a reused id, or none, answers an earlier call.
        if (isLast)
          call ??=
            next(`name ${result.id}`) ??
            next(`id ${result.id}`) ??
            same?.findLast(isOpen) ??
            next(aliases.get(result.id)) ??
            (same || hasIds ? undefined : next('name '))
        if (call) {
          result.id = call.data.id
          call.answer ??= { result, by: exchange }
        } else if (isLast && !same && !isRetry)
          this.unread.push(unread('part', `a result in ${exchange.label} has no matching call in the log`))
      }
    }
  }

  #track(data: DataOf<'tool.call'>, exchange: AnsweredModelCall): TrackedCall {
    data.id ||= data.name
    const call = { data, exchange }
    addTo(this.#byExchange, exchange, call)
    for (const key of keysOf(data)) addTo(this.#byKey, key, call)
    this.#lastCaller = exchange
    return call
  }

  /** Matches a tool's span to a call, or returns false. Call it in time order, after every `add`. */
  addRun(run: Operation<ToolRun>): boolean {
    const byId = `id ${run.callId}`
    const call = this.#byKey.has(byId)
      ? this.#awaiting(byId, run)
      : (this.#awaiting(signatureOf(run), run) ?? this.#awaiting(`name ${run.name}`, run))
    if (call) call.run = run
    return call !== undefined || this.#byKey.has(byId) || this.#broughtAlong.has(run.callId ?? run.name)
  }

  #awaiting(key: string, { start }: Operation): TrackedCall | undefined {
    const calls = this.#byKey.get(key) ?? []
    let passed = this.#passed.get(key) ?? 0
    const isOver = (call: TrackedCall | undefined): boolean =>
      Boolean(call?.run || (call?.answer && call.answer.by.start + CLOCK_STEP < start))
    while (isOver(calls[passed])) passed++
    this.#passed.set(key, passed)
    const call = calls[passed]
    return call && call.exchange.start <= start + CLOCK_STEP ? call : undefined
  }

  /** Adds a call that appears only as a tool's span, if the reply may have asked for it in text or code. */
  adopt(run: Operation<ToolRun>, exchange: AnsweredModelCall): boolean {
    const { name, callId, input = {} } = run
    const text = replyText(exchange.blocks)
    const isAskedFor = [`${name}(`, `Action: ${name}`, `"${name}"`].some((words) => text.includes(words))
    if (!isAskedFor && !exchange.blocks.some(isUnread)) return false
    const data = { id: callId ?? name, name, input }
    exchange.blocks.push({ name: 'tool.call', data })
    this.#track(data, exchange).run = run
    return true
  }

  /** Every API requires a call's result. So if the conversation continued without one, the log lost it. */
  missingResults(): EventBody[] {
    return [...this.#byExchange.values()].flat().flatMap(({ data, exchange, answer, run }) => {
      if (run?.cut && !answer) return unread('content', `the result of ${data.name} is cut short. ${run.cut}`)
      const isKnown = answer || run?.output !== undefined || run?.error !== undefined
      return isKnown || isHandoff(data.name) || !(run || this.#continued.has(exchange))
        ? []
        : unread('content', `the result of ${data.name} is missing`)
    })
  }
}

const keysOf = (data: DataOf<'tool.call'>): string[] => [
  `id ${data.id}`,
  signatureOf(data),
  `name ${data.name}`,
]

const hasNoId = ({ data }: TrackedCall): boolean => data.id === data.name
