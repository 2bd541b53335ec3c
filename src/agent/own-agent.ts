import type { Caller } from '../gateway/caller.ts'
import type { Reply } from '../providers/api.ts'
import { eventsNamed } from '../trace/events.ts'
import { textWithCalls } from '../trace/history.ts'
import { Cancellation } from '../util/deadline.ts'
import { isTracegateError, TracegateError } from '../util/errors.ts'
import { textOf, toJson } from '../util/json.ts'
import type { Agent, AgentRun } from './agent.ts'
import { type Answer, ChatClient, type UiMessage } from './chat-client.ts'
import { volatileFor } from './clock.ts'
import { type Ending, endingOf } from './ending.ts'
import { checkFaults, type Fault } from './faults.ts'
import type { ChatMessage, Loaded } from './input.ts'
import { mainReplies } from './main-replies.ts'
import type { EarlierCall, Message } from './message.ts'
import type { Approve } from './task.ts'
import type { ToolContext, Unchecked } from './tool.ts'
import { WireFaults } from './wire-faults.ts'

export interface AgentContext<State = Unchecked, Said = string, Earlier = string> extends ToolContext<State> {
  /** What the user just said. After the first turn it is always text. */
  input: Loaded<Said>
  /** The eval's prompt with its variables filled in, or '' if it has none. */
  prompt: string
  /** The eval's `prompts` by name, with their variables filled in. */
  prompts: Record<string, string>
  /** The conversation so far, from the task's `history` to `input`. A JSON input appears as text. */
  messages: ChatMessage<string | Extract<Loaded<Said | Earlier>, readonly { type: string }[]>>[]
  /** The conversation as the AI SDK's `useChat` sends it, with the tool calls and approvals of earlier replies. */
  uiMessages: UiMessage[]
  /** The messages before `input`. Their calls are in `toolCalls`, whereas `messages` has them as text. */
  history: (this['messages'][number] & { toolCalls?: EarlierCall[] })[]
  /** The name of the running variant, if the eval has `variants`. */
  variant?: string
  /** A base URL for another process to use in place of `upstream`. It is on loopback, and closes with the run. */
  proxy: (upstream: string) => Promise<string>
}

/** Your own agent. Its model calls are recorded and replayed. */
export type AgentFunction<State = Unchecked, Said = string, Value = unknown, Earlier = string> = (
  context: AgentContext<State, Said, Earlier>,
) => Value

interface OwnAgentOptions {
  agent: AgentFunction
  prompt: string
  prompts: Record<string, string>
  faults?: readonly Fault[]
  maxTurns?: number
  approve?: Approve
}

const NO_CALLS = `The agent made no model call that could be captured. The likely causes:
  - it returned before it made its call, as when a stream is neither returned nor read, or a promise is not awaited
  - it runs in another process or thread: give it a base URL from proxy()
  - it runs behind a server that a hook or "setup" started: start that in "agent"
  - tests share a queue, which made the call in another test: wrap its callbacks in AsyncResource.bind
  - its client uses neither the global fetch nor node:http, or calls an API that tracegate does not know`

const OUT_OF_TURNS = new Error('The agent has used up its maxTurns.')
const ANSWERED = new Error('The agent has answered.')

export function ownAgent(
  { agent, prompt, prompts, faults, approve, maxTurns = Infinity }: OwnAgentOptions,
  { gateway, state, cancellation }: AgentRun,
): Agent {
  const wireFaults = new WireFaults(faults)
  const volatile = volatileFor(gateway, 'agent')
  const client = new ChatClient(approve)
  let replies: (Reply & { position: number })[] = []
  let current: Cancellation
  let earlierReplies = 0

  const caller: Caller = {
    name: 'agent',
    role: 'agent',
    refuses() {
      if (replies.length < maxTurns) return undefined
      current.cancel(OUT_OF_TURNS)
      return OUT_OF_TURNS
    },
    rewrite: (format, body) => wireFaults.apply(format, body),
    annotate: (event) => wireFaults.annotate(event),
    onReply(reply, position) {
      replies.push({ ...reply, position })
      wireFaults.noteReply(reply.blocks)
    },
  }
  const proxy = (upstream: string): Promise<string> => gateway.proxy(upstream, caller)

  async function respond(conversation: Message[]): Promise<Ending> {
    const said = {
      input: conversation.at(-1)?.value,
      messages: conversation.map((message) => ({
        role: message.role,
        content: message.parts && !message.toolCalls ? message.value : textWithCalls(message),
      })),
      history: conversation.slice(0, -1).map(({ role, text, parts, value, toolCalls }) => ({
        role,
        content: parts ? value : text,
        ...(toolCalls && { toolCalls }),
      })),
    } as Pick<AgentContext, 'input' | 'messages' | 'history'>
    // Cancelling this ends the turn at once, even if an SDK would retry or the agent would catch the error.
    const own = new Cancellation()
    current = own
    earlierReplies += replies.length
    replies = []
    const unfollow = cancellation.onCancel((reason) => own.cancel(reason))
    const [ended] = await Promise.allSettled([
      new Promise<Answer>((resolve, reject) => {
        own.onCancel(reject)
        const context = { ...volatile, ...said, prompt, prompts, state, proxy, signal: own.signal }
        const send = (uiMessages: UiMessage[]): unknown => agent({ ...context, uiMessages })
        gateway.as(caller, () => client.ask(conversation, send)).then(resolve, reject)
      }),
    ])
    try {
      if (ended.status === 'rejected' && isTracegateError(ended.reason)) throw ended.reason
      await gateway.settle({ mayHaveBegun: true })
    } finally {
      own.cancel(ANSWERED)
      unfollow()
    }

    if (own.signal.reason === OUT_OF_TURNS) return { status: 'max_turns', output: '' }
    if (ended.status === 'rejected') {
      const { reason } = ended
      if (!replies.length || gateway.leftOut()) throw reason
      return {
        status: 'threw',
        output: '',
        thrown: reason instanceof Error ? reason : new Error(String(reason)),
      }
    }
    if (!earlierReplies && !replies.length) throw new TracegateError('config', NO_CALLS)
    replies.sort((a, b) => a.position - b.position)
    const { value, waits } = ended.value
    const output = value === undefined || value === null ? undefined : textOf(toJson(value))
    const ending = endingOf(replies, output, mainReplies(replies, earlierReplies, gateway.log.events, output))
    return { ...ending, value, ...(waits && { status: 'incomplete' }) }
  }

  function finish(): void {
    const declared = eventsNamed(gateway.log.events, 'tools').flatMap(({ data }) =>
      data.tools.map(({ name }) => name),
    )
    checkFaults('The eval', faults ?? [], declared)
  }

  return { respond, finish }
}
