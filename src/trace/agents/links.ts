import { addTo } from '../../util/group-by.ts'
import type { DataOf, EventRef, ToolDefinition, TraceEvent } from '../events.ts'
import type { Given, LinkedStep, Step, ToolCall, UserMessage } from '../steps.ts'
import { markAsides } from './asides.ts'
import { EventRefs, FIRST_AGENT } from './labels.ts'
import { nameAgents } from './names.ts'
import { markEnclosingCalls } from './nesting.ts'

/** Follows the references in a trace that has several agents or conversations, as `viewRun` reads it. */
export class Links {
  readonly #refs = new EventRefs()
  readonly #prompts = new Map<EventRef, string>()
  readonly #tools = new Map<EventRef, ToolDefinition[]>()
  readonly #messages = new Map<EventRef, UserMessage>()
  readonly #steps = new Map<EventRef, LinkedStep>()
  readonly #calls = new Map<string, ToolCall[]>()
  /** By agent, the messages that wait for its next step. */
  readonly #unheard = new Map<string, UserMessage[]>()
  /** How many steps there were when each call got its result. */
  readonly #answeredAt = new Map<ToolCall, number>()
  readonly #turns: DataOf<'turn'>[] = []
  #current: { ref: EventRef; linked: LinkedStep } | undefined
  #lastOuter: LinkedStep | undefined

  static areIn(events: TraceEvent[]): boolean {
    return events.some(
      ({ name, data }) => name === 'model.response' && (data.agent || data.given || data.after !== undefined),
    )
  }

  addPrompt({ text, agent }: DataOf<'prompt'>): void {
    this.#prompts.set(this.#refs.next('prompt', agent), text)
  }

  addTools({ tools, agent }: DataOf<'tools'>): void {
    this.#tools.set(this.#refs.next('tools', agent), tools)
  }

  addMessage({ agent = FIRST_AGENT }: DataOf<'user'>, message: UserMessage): void {
    this.#messages.set(this.#refs.next('user', agent), message)
    addTo(this.#unheard, agent, message)
  }

  addTurn(turn: DataOf<'turn'>): void {
    this.#turns.push(turn)
  }

  addStep(data: DataOf<'model.response'>, step: Step): void {
    const { agent = FIRST_AGENT, after } = data
    const parent = after === undefined ? this.#lastOuter : this.#steps.get(after ?? '')
    // The first step was given every prompt and tool list that comes before it in the trace.
    const isFirst = !this.#lastOuter && !data.nested
    const standing = isFirst ? { prompt: [...this.#prompts.keys()], tools: [...this.#tools.keys()] } : {}
    const { prompt, tools, user = [] } = { ...standing, ...data.given }
    const own = this.#unheard.get(agent) ?? []
    this.#unheard.delete(agent)
    for (const message of own) message.step = step.step
    const given: Given = {
      prompt:
        prompt?.flatMap((ref) => this.#prompts.get(ref) ?? []).join('\n\n') ?? parent?.given.prompt ?? '',
      tools: tools ? this.#toolsOf(tools) : (parent?.given.tools ?? []),
      messages: [...user.flatMap((ref) => this.#messages.get(ref) ?? []), ...own],
      after: parent?.step.step,
    }
    const linked = { step: Object.assign(step, { agent, given }), given, data, parent }
    this.#current = { ref: this.#refs.next('model.response', agent), linked }
    this.#steps.set(this.#current.ref, linked)
    if (!data.nested) this.#lastOuter = linked
  }

  /** Registers a call of the current step. Returns whether the step is nested, since nested results name their step. */
  addCall(call: ToolCall): 'nested' | 'outer' {
    const { ref, linked } = this.#current ?? {}
    addTo(this.#calls, `${ref} ${call.id}`, call)
    call.effect = linked?.given.tools.find(({ name }) => name === call.name)?.effect
    return linked?.data.nested ? 'nested' : 'outer'
  }

  callsOf(step: EventRef, id: string): ToolCall[] | undefined {
    return this.#calls.get(`${step} ${id}`)
  }

  noteResult(call: ToolCall): void {
    this.#answeredAt.set(call, this.#steps.size)
  }

  /** Finishes linking the steps, and returns the `messages` that the user really wrote. */
  resolve(messages: UserMessage[], output: string | undefined): UserMessage[] {
    const steps = [...this.#steps.values()]
    const turns = this.#turns.map(({ step, user = '', text = '' }) => ({
      start: this.#steps.get(step)?.step.step ?? 1,
      message: this.#messages.get(user),
      text,
    }))
    markEnclosingCalls(steps, this.#answeredAt)
    markAsides(
      steps,
      turns.map(({ start }) => start),
      output,
    )
    nameAgents(steps)
    if (!hasSeveralAgents(steps.map(({ step }) => step))) return messages

    const asked = new Set(steps.flatMap(({ step }) => (step.aside ? step.given?.messages : [])))
    for (const { step, given } of steps)
      if (!step.aside) for (const message of given.messages) asked.delete(message)
    const said = turns.length
      ? turns.map(({ start, message, text }) => message ?? { text, step: start })
      : messages.filter((message) => !asked.has(message))
    for (const { step } of steps) step.userMessages = []
    for (const message of said) steps[message.step - 1]?.step.userMessages.push(message)
    return said
  }

  /** A single list is returned uncopied, so that results memoized on that array are shared. */
  #toolsOf(refs: EventRef[]): ToolDefinition[] {
    const lists = refs.map((ref) => this.#tools.get(ref) ?? [])
    return lists.length === 1 ? (lists[0] as ToolDefinition[]) : lists.flat()
  }
}

/** Whether the steps belong to several agents, and so need labels. One agent that calls itself counts as several. */
export const hasSeveralAgents = (steps: Step[]): boolean =>
  steps[0]?.given !== undefined && steps.some(({ agent, within }) => within || agent !== steps[0]?.agent)
