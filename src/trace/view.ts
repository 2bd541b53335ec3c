import { textOf } from '../util/json.ts'
import { FIRST_AGENT } from './agents/labels.ts'
import { Links } from './agents/links.ts'
import type {
  DataOf,
  Status,
  StoredMessage,
  TokenUsage,
  ToolDefinition,
  TraceEvent,
  Unread,
} from './events.ts'
import { endsRun } from './final-call.ts'
import { looksLikeError } from './looks-like-error.ts'
import type { Given, Place, Step, Thinking, ToolCall, UserMessage } from './steps.ts'
import { splitThinking, withThinkingApart } from './thinking-tags.ts'

export type { Given, Place, Step, Thinking, ToolCall, UserMessage }

/** The agent's own totals. `usd` is undefined when a price is unknown. */
export interface Usage extends TokenUsage {
  totalTokens: number
  calls: number
  usd: number | undefined
}

/** What happened in a run, before any analysis. */
export interface Run {
  id?: string
  model?: string
  status: Status
  /** The system prompt; several are joined. */
  prompt: string
  /** Undefined when the trace does not say which tools there were. */
  tools: ToolDefinition[] | undefined
  /** The task's earlier messages, if any. They are context, not steps of the run. */
  history?: StoredMessage[]
  /** The first user message, after any `history`. */
  input: string
  /** The final answer. */
  output: string
  /** What `agent` returned, with secrets redacted. Absent for the built-in loop, and in a trace read from a file. */
  value?: unknown
  usage: Usage
  /** Recorded time, when the trace has any. */
  ms: number | undefined
  events: TraceEvent[]
  steps: Step[]
  userMessages: UserMessage[]
  thinking: Thinking[]
  toolCalls: ToolCall[]
  /** The parts of an imported log that could not be read. Absent if everything was read. */
  unread?: (Unread & { sourceIndex?: number })[]
}

export function viewRun(events: TraceEvent[]): Run {
  const steps: Step[] = []
  const userMessages: UserMessage[] = []
  const prompts: string[] = []
  const unread: Unread[] = []
  // Logs reuse call ids, so a result goes to the first waiting call of the latest step that has its id.
  const waiting = new Map<string, ToolCall[]>()
  let tools: Map<string, ToolDefinition> | undefined
  let start: TraceEvent<'trace.start'> | undefined
  let end: TraceEvent<'trace.end'> | undefined
  let unanswered: UserMessage[] = []
  const context: UserMessage[] = []
  const links = Links.areIn(events) ? new Links() : undefined

  const openStep = (sourceIndex?: number): Step => {
    const step: Step = {
      step: steps.length + 1,
      sourceIndex,
      agent: FIRST_AGENT,
      userMessages: unanswered,
      thinking: [],
      text: '',
      toolCalls: [],
    }
    if (context.length) step.context = context.splice(0)
    unanswered = []
    steps.push(step)
    return step
  }
  const currentStep = (): Step => steps.at(-1) ?? openStep()

  for (const event of withThinkingApart(events)) {
    const { sourceIndex } = event.data
    switch (event.name) {
      case 'trace.start':
        start = event
        break
      case 'trace.end':
        end = event
        break
      case 'prompt':
        prompts.push(event.data.text)
        links?.addPrompt(event.data)
        break
      case 'tools':
        tools ??= new Map()
        for (const tool of event.data.tools) tools.set(tool.name, tool)
        links?.addTools(event.data)
        break
      case 'user': {
        const message = { text: event.data.text, step: steps.length + 1, sourceIndex }
        userMessages.push(message)
        unanswered.push(message)
        links?.addMessage(event.data, message)
        break
      }
      case 'context':
        context.push({ text: event.data.text, step: steps.length + 1, sourceIndex })
        break
      case 'unread':
        unread.push(event.data)
        break
      case 'turn':
        links?.addTurn(event.data)
        break
      case 'model.response': {
        const { stop, usage, ms } = event.data
        const step = Object.assign(openStep(sourceIndex), { stop, usage, ms })
        links?.addStep(event.data, step)
        break
      }
      case 'thinking': {
        const { step, thinking } = currentStep()
        thinking.push({ text: event.data.text, redacted: event.data.redacted ?? false, step, sourceIndex })
        break
      }
      case 'text': {
        const step = currentStep()
        step.text += step.text ? `\n${event.data.text}` : event.data.text
        break
      }
      case 'tool.call': {
        const { step, toolCalls } = currentStep()
        // A spread would give each call its own hidden class in V8, and slow down all code that reads calls.
        const { id, name, input, server } = event.data
        const call: ToolCall = {
          id,
          name,
          input,
          server,
          effect: tools?.get(name)?.effect,
          output: undefined,
          outputText: '',
          isError: false,
          step,
          sourceIndex,
        }
        toolCalls.push(call)
        if (links?.addCall(call) === 'nested') break
        const sameId = waiting.get(call.id)
        if (sameId?.[0]?.step === step) sameId.push(call)
        else waiting.set(call.id, [call])
        break
      }
      case 'cache.hit': {
        const call = waiting.get(event.data.id)?.[0]
        if (call) call.cached = true
        break
      }
      case 'tool.result': {
        const { id, of } = event.data
        const call = takeUnanswered(of ? links?.callsOf(of, id) : waiting.get(id))
        if (call) answer(call, event)
        if (call) links?.noteResult(call)
        break
      }
    }
  }

  const said =
    links?.resolve(userMessages, end?.data.output && splitThinking(end.data.output).text) ?? userMessages
  const replies = links ? steps.filter(({ aside }) => !aside) : steps
  const responses = events.filter((event) => event.name === 'model.response').map((event) => event.data)
  return {
    id: start?.data.id,
    model: start?.data.model ?? responses[steps.findIndex(({ aside }) => !aside)]?.model,
    status:
      end?.data.status ?? (replies.at(-1)?.toolCalls.some(endsRun) ? 'completed' : inferStatus(replies)),
    prompt: prompts.join('\n\n'),
    tools: tools && [...tools.values()],
    ...(start?.data.history && { history: start.data.history }),
    input: said[0]?.text ?? '',
    output: end?.data.output ?? lastAnswer(replies),
    usage: totalUsage([...responses, ...events.flatMap(stepless)]),
    ms: end?.data.ms ?? ((events.at(-1)?.ts ?? 0) - (events[0]?.ts ?? 0) || undefined),
    events,
    steps,
    userMessages: said,
    thinking: steps.flatMap((step) => step.thinking),
    toolCalls: steps.flatMap((step) => step.toolCalls),
    ...(unread.length > 0 && { unread }),
  }
}

/** Takes the first call with no result. A call is listed by id and by step, and may be answered through either. */
function takeUnanswered(calls: ToolCall[] = []): ToolCall | undefined {
  while (calls[0]?.output !== undefined) calls.shift()
  return calls.shift()
}

function answer(call: ToolCall, { data }: TraceEvent<'tool.result'>): void {
  call.output = data.output
  call.outputText = data.output === null ? '' : textOf(data.output)
  call.isError = data.isError ?? looksLikeError(data.output, call)
  call.failure = data.failure
  call.ms = data.ms
  call.resultSourceIndex = data.sourceIndex
}

const awaitsResults = (step: Step): boolean => step.toolCalls.some((call) => !call.server)

export function lastAnswer(steps: Step[]): string {
  const last = steps.at(-1)
  return !last || last.stop === 'refusal' || awaitsResults(last) ? '' : last.text
}

export function inferStatus(steps: Step[]): Status {
  const last = steps.at(-1)
  if (!last) return 'empty'
  if (last.stop === 'max_tokens' || last.stop === 'refusal') return last.stop
  return awaitsResults(last) ? 'incomplete' : 'completed'
}

/** Model calls by the agent or its tools that are not steps, such as embeddings. */
function stepless({ name, data }: TraceEvent): DataOf<'exchange'>[] {
  return name === 'exchange' && data.usage && (data.caller?.startsWith('tool') ?? true) ? [data] : []
}

export function totalUsage(calls: { usage?: TokenUsage; usd?: number }[]): Usage {
  const sum = (field: keyof TokenUsage & `${string}Tokens`): number =>
    calls.reduce((total, { usage }) => total + (usage?.[field] ?? 0), 0)
  const [inputTokens, outputTokens] = [sum('inputTokens'), sum('outputTokens')]
  const priced = calls.every((call) => call.usd !== undefined)
  return {
    inputTokens,
    outputTokens,
    cacheReadTokens: sum('cacheReadTokens'),
    cacheWriteTokens: sum('cacheWriteTokens'),
    thinkingTokens: sum('thinkingTokens'),
    totalTokens: inputTokens + outputTokens,
    calls: calls.length,
    usd: priced ? calls.reduce((total, call) => total + (call.usd ?? 0), 0) : undefined,
  }
}

/** Everything that a run cost: the agent, its setup, the simulated user, the judge and the scorers. */
export function totalSpend(events: TraceEvent[]): Usage {
  const isCall = ({ name, data }: TraceEvent): boolean => name === 'model.response' || 'usage' in data
  return totalUsage(events.filter(isCall).map(({ data }) => data as DataOf<'model.response'>))
}
