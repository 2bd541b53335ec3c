import { EventRefs, FIRST_AGENT, handoffTarget, isHandoff } from '../trace/agents/labels.ts'
import type { DataOf, EventBody, EventRef, StepLinks, StoredMessage } from '../trace/events.ts'
import { tryParseJson } from '../util/json.ts'
import { Agents } from './agents.ts'
import { withoutHistory } from './history.ts'
import { type GivenEvent, isGivenEvent, StoredMessages } from './messages.ts'
import { callsIn, type Part, type ReadRequest } from './request.ts'
import { UserTurns } from './user-turns.ts'
import { type Continued, type WrittenStep, WrittenSteps } from './written-steps.ts'

/** A request to a chat API, made by the user's code during a run or read from a log. */
export interface SentRequest {
  /** Called once the reply has come. */
  read(): ReadRequest
  /** `tool` means a tool of the built-in loop. Requests from a user's own agent and its tools are all `agent`. */
  role: 'agent' | 'tool'
  /** What the user has said in this run so far. */
  inputs: string[]
}

/** The state of the run at the moment a request was sent. */
interface Departure {
  isNested: boolean
  inputs: string[]
  last: WrittenStep | undefined
  isDuringCall: boolean
}

/** The events for one request, while they are being built. */
interface Draft extends Departure {
  request: ReadRequest
  agent: string
  events: EventBody[]
  /** The step that the next one continues. */
  parent: WrittenStep | undefined
  given: WrittenStep['given']
  heard: Set<EventRef>
  /** Messages that the next step sees for the first time, but that the trace already stores for another step. */
  shared: EventRef[]
}

/**
 * Turns requests into trace events. Each request repeats its whole conversation, so only the new parts are written.
 * Each step is linked to the step that it continues. A single agent in a single conversation needs no links.
 */
export class Conversations {
  readonly #agents = new Agents()
  readonly #messages = new StoredMessages()
  readonly #steps = new WrittenSteps()
  readonly #turns = new UserTurns(this.#messages)
  readonly #refs = new EventRefs()
  readonly #lastOfAgent = new Map<string, WrittenStep>()
  /** Steps with a call, other than a handoff, that has no result yet. */
  readonly #waiting = new Set<WrittenStep>()
  readonly #callers = new WeakMap<DataOf<'tool.call'>, WrittenStep>()
  #last: WrittenStep | undefined
  /** True while there is one agent and each step continues the previous one. */
  #isPlain = true
  readonly #history: StoredMessage[]

  /** `history` is the task's `history` option. */
  constructor(history: StoredMessage[] = []) {
    this.#history = history
  }

  /** Returns a function to call with the reply. That function returns the events to add to the trace. */
  sent({
    read,
    role,
    inputs,
  }: SentRequest): (response: DataOf<'model.response'>, blocks: EventBody[]) => EventBody[] {
    const departure = {
      isNested: role === 'tool',
      inputs: [...inputs],
      last: this.#last,
      isDuringCall: this.#waiting.size > 0,
    }
    // No state changes until the reply arrives, because the request may fail.
    return (response, blocks) =>
      this.#write(withoutHistory(read(), this.#history, inputs[0]), departure, response, blocks)
  }

  /** The event for a result that is in a log but in no request. `call` is the `data` of the reply's `tool.call`. */
  answered(call: DataOf<'tool.call'>, result: DataOf<'tool.result'>): EventBody[] {
    const step = this.#callers.get(call)
    const draft = { events: [], agent: step?.agent ?? FIRST_AGENT, isNested: false }
    this.#answer(draft, step, result)
    return draft.events
  }

  #write(
    request: ReadRequest,
    departure: Departure,
    response: DataOf<'model.response'>,
    blocks: EventBody[],
  ): EventBody[] {
    const isFirst = !this.#last
    const { agent, continued } = this.#place(request, departure)
    const isNewAgent = !this.#lastOfAgent.has(agent)
    const { step: parent, from = 0 } = continued ?? {}
    const given = { prompt: [], tools: [] }
    const draft: Draft = {
      ...departure,
      request,
      agent,
      parent,
      given,
      events: [],
      heard: new Set(),
      shared: [],
    }
    const stored = this.#messages.reader()
    const { parts } = request
    const lastResults = new Map(
      parts.flatMap(({ events }, index) =>
        events.flatMap(({ name, data }) => (name === 'tool.result' ? [[data.id, index] as const] : [])),
      ),
    )

    for (const [index, { isFromModel, events }] of parts.entries()) {
      const isRecent = index >= from
      if (isFromModel) {
        const isMadeUp = callsIn(events).some(({ data }) => !this.#steps.hasCall(data.id))
        // A reply from before the run, or a call that the agent's code made up, becomes a step that cost nothing.
        if (isMadeUp || (isNewAgent && !parent))
          this.#addStep(draft, parts.slice(0, index), { usd: 0 }, events)
        continue
      }
      for (const event of events) {
        if (isGivenEvent(event)) this.#addMessage(draft, event, stored(event), isRecent)
        else if (event.name === 'tool.result')
          this.#addResult(draft, event.data, isRecent || lastResults.get(event.data.id) === index)
      }
      if (!index && isFirst && !departure.isNested && !draft.given.tools.length)
        this.#addMessage(draft, { name: 'tools', data: { tools: [] } }, undefined, true)
    }
    this.#addStep(draft, parts, response, blocks)
    if (!departure.isNested && !this.#isPlain) draft.events.push(...this.#turns.unwritten())
    return draft.events
  }

  /** Which agent made a request, and which step it continues. */
  #place(request: ReadRequest, departure: Departure): { agent: string; continued?: Continued } {
    const { last, isNested, inputs, isDuringCall } = departure
    if (isNested) this.#agents.reserveFirst()
    let continued = this.#steps.continuedBy(request, last?.number ?? 0)
    // An agent may start a new conversation for each turn or document. It is still the same agent.
    const isNewTurn = this.#turns.isNew(inputs)
    const mayCarryOn = this.#isPlain && !isNested && last === this.#last && (!isDuringCall || isNewTurn)
    const previous =
      continued?.step ?? (request.isContinuation || (mayCarryOn && isNewTurn) ? last : undefined)
    const agent =
      request.isContinuation && previous && !request.prompt
        ? previous.agent
        : this.#agents.labelOf(request, {
            previous,
            named: (continued?.step ?? last)?.handsOffTo,
            isNested: isNested || (isDuringCall && !mayCarryOn),
          })
    if (!continued) {
      const own = this.#lastOfAgent.get(agent)
      const step = request.isContinuation ? (own ?? last) : mayCarryOn ? own : undefined
      continued = step && { step, from: 0 }
    }
    return { agent, continued }
  }

  #addMessage(draft: Draft, message: GivenEvent, known: EventRef | undefined, isRecent: boolean): void {
    const { request, agent, parent, inputs, isNested } = draft
    // The user may repeat a message, in a request that no longer holds its first occurrence.
    const isRepeated =
      message.name === 'user' &&
      isRecent &&
      (request.isContinuation ||
        (!isNested && message === request.lastMessage && this.#turns.isSaidAgain(message.data.text, inputs)))
    const ref = known === undefined || isRepeated ? this.#messages.add(message, agent) : known
    if (ref !== known) emit(draft, message)
    if (message.name !== 'user') {
      draft.given[message.name].push(ref)
      return
    }
    const carriesOn = this.#isPlain && parent === this.#last && agent === FIRST_AGENT
    if (ref === known && isRecent && !carriesOn && !parent?.heard.has(ref)) draft.shared.push(ref)
    draft.heard.add(ref)
  }

  /** `isLatest` is false if the result must belong to an earlier call that had the same id. */
  #addResult(draft: Draft, result: DataOf<'tool.result'>, isLatest: boolean): void {
    const { id } = result
    const step = isLatest && draft.parent?.unanswered.has(id) ? draft.parent : this.#steps.onlyCaller(id)
    this.#answer(draft, step, result)
  }

  #answer(
    draft: Pick<Draft, 'events' | 'agent' | 'isNested'>,
    step: WrittenStep | undefined,
    result: DataOf<'tool.result'>,
  ): void {
    const { id } = result
    const count = step?.unanswered.get(id)
    if (!step || !count) return
    if (count > 1) step.unanswered.set(id, count - 1)
    else step.unanswered.delete(id)
    if (!step.unanswered.size) this.#waiting.delete(step)
    const isClear = !draft.isNested && (this.#isPlain || step === this.#last)
    emit(draft, {
      name: 'tool.result',
      data: { ...withParsedOutput(result), ...(!isClear && { of: step.ref }) },
    })
  }

  #addStep(draft: Draft, history: Part[], response: DataOf<'model.response'>, blocks: EventBody[]): void {
    const { request, agent, parent, isNested } = draft
    const calls = callsIn(blocks).map(({ data }) => data)
    const kept = (name: keyof Draft['given']): EventRef[] =>
      request.isContinuation && parent && !draft.given[name].length
        ? parent.given[name]
        : [...draft.given[name]]
    const step: WrittenStep = {
      ref: this.#refs.next('model.response', agent),
      number: (this.#last?.number ?? 0) + 1,
      agent,
      prompt: request.prompt,
      toolNames: request.toolNames,
      given: { prompt: kept('prompt'), tools: kept('tools') },
      heard: draft.heard,
      unanswered: new Map(),
      handsOffTo: calls.map(({ name }) => handoffTarget(name)).find(Boolean),
    }
    for (const call of calls) {
      step.unanswered.set(call.id, (step.unanswered.get(call.id) ?? 0) + 1)
      this.#callers.set(call, step)
    }

    const links = linksOf(draft, step, this.#last)
    emit(draft, { name: 'model.response', data: { ...response, ...links } })
    for (const block of blocks)
      emit(
        draft,
        isNested && block.name === 'tool.result'
          ? { ...block, data: { ...block.data, of: step.ref } }
          : block,
      )

    if (agent !== FIRST_AGENT || 'after' in links) this.#isPlain = false
    if (parent) this.#steps.markContinued(parent)
    // Once its conversation has moved on, a call is no longer running.
    if (parent) this.#waiting.delete(parent)
    if (calls.some(({ name }) => !isHandoff(name))) this.#waiting.add(step)
    if (!isNested) this.#turns.note(draft.inputs, step.ref)
    this.#steps.add(step, history, blocks)
    this.#lastOfAgent.set(agent, step)
    this.#last = step
    draft.parent = step
    draft.shared = []
  }
}

function emit({ events, agent }: Pick<Draft, 'events' | 'agent'>, event: EventBody): void {
  events.push(agent === FIRST_AGENT ? event : ({ ...event, data: { ...event.data, agent } } as EventBody))
}

/** The links to store for a step: only those that differ from the defaults that a reader of the trace assumes. */
function linksOf(draft: Draft, step: WrittenStep, last: WrittenStep | undefined): StepLinks {
  const { parent, shared, isNested, isDuringCall } = draft
  if (!last && !isNested) return {}
  const given: StepLinks['given'] = shared.length ? { user: shared } : {}
  for (const name of ['prompt', 'tools'] as const) {
    // The first step stores an empty tool list, which does not differ from having no list.
    const isNone = name === 'tools' && !step.toolNames && !parent?.toolNames
    if (!isNone && step.given[name].join() !== (parent?.given[name].join() ?? ''))
      given[name] = step.given[name]
  }
  return {
    ...((isNested || parent !== last) && { after: parent?.ref ?? null }),
    ...(Object.keys(given).length > 0 && { given }),
    ...(isNested ? { nested: true } : !parent && isDuringCall && { duringCall: true }),
  }
}

/** Parses a result that was sent as JSON text back into an object, if that loses nothing. */
function withParsedOutput(result: DataOf<'tool.result'>): DataOf<'tool.result'> {
  if (typeof result.output !== 'string') return result
  const parsed = tryParseJson(result.output)
  const isLossless = typeof parsed === 'object' && JSON.stringify(parsed) === result.output
  return isLossless ? { ...result, output: parsed } : result
}
