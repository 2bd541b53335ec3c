import type { Reply } from '../model/wire/format.ts'
import { Cancellation } from '../util/deadline.ts'
import { isTracegateError, TracegateError } from '../util/errors.ts'
import { textOf, toJson } from '../util/json.ts'
import type { Fault } from './faults.ts'
import { type ModelCall, withModelCalls } from './intercept.ts'
import { CallRecorder } from './record-calls.ts'
import { CallReplayer } from './replay-calls.ts'
import { type Agent, type ChatMessage, type Ending, type Session, STATUS_OF_STOP } from './session.ts'
import type { ToolContext, Unchecked } from './tool.ts'
import { volatileFor } from './volatile.ts'
import { WireFaults } from './wire-faults.ts'

export interface AgentContext<State = Unchecked> extends ToolContext<State> {
  /** What the user just said. */
  input: string
  /** The eval's prompt with its variables filled in, or '' if it has none. */
  prompt: string
  /** The conversation so far, ending with `input`. */
  messages: ChatMessage[]
}

/** Your own agent. The model calls that it makes through `fetch` are recorded and replayed. */
export type AgentFunction<State = Unchecked> = (context: AgentContext<State>) => unknown

export interface CallHandler {
  answer(call: ModelCall): Promise<{ response: Response; reply?: Reply }>
  /** Throws if a call failed for good, even if the agent swallowed that. */
  check(): void
  finish(): void
}

interface OwnAgentOptions {
  agent: AgentFunction
  prompt: string
  faults?: readonly Fault[]
  maxTurns?: number
}

const NO_CALLS = `The agent made no model call that could be captured. The likely causes:
  - it returned before its call finished, as when a stream is not read to its end or a promise is not awaited
  - its client does not use the global fetch (axios, node-fetch, the AWS SDK, or its own "fetch" option)
  - it calls an API other than Anthropic Messages, OpenAI Chat Completions or OpenAI Responses
  - it runs in another process or thread`

const OUT_OF_TURNS = new Error('The agent has used up its maxTurns.')

export function ownAgent(
  { agent, prompt, faults, maxTurns = Infinity }: OwnAgentOptions,
  session: Session,
): Agent {
  const wireFaults = new WireFaults(faults)
  const handler = session.live ? new CallRecorder(session, wireFaults) : new CallReplayer(session, wireFaults)
  const volatile = volatileFor(session.log, 'agent')
  let anyReply = false

  async function respond(input: string, messages: ChatMessage[]): Promise<Ending> {
    // Ends the turn at once, where an SDK would retry or the agent would catch the error.
    const turn = new Cancellation()
    session.cancellation.onCancel((reason) => turn.cancel(reason))
    const inFlight = new Set<Promise<unknown>>()
    const replies: Reply[] = []

    async function serve(call: ModelCall): Promise<Response> {
      if (replies.length >= maxTurns) turn.cancel(OUT_OF_TURNS)
      try {
        turn.throwIfCancelled()
        const { response, reply } = await handler.answer(call)
        if (reply) replies.push(reply)
        wireFaults.noteReply(reply?.blocks ?? [])
        return Object.defineProperty(response, 'url', { value: call.url })
      } catch (error) {
        if (isTracegateError(error) && error.code !== 'provider') turn.cancel(error)
        turn.throwIfCancelled()
        throw error
      }
    }
    function track(call: ModelCall): Promise<Response> {
      // A 400 is the one answer that no client retries.
      const serving = serve(call).catch((error) =>
        turn.signal.aborted ? refusal(error) : Promise.reject(error),
      )
      inFlight.add(serving.catch(() => {}))
      return serving
    }

    let returned: unknown
    try {
      returned = await new Promise((resolve, reject) => {
        turn.onCancel(reject)
        const context = { ...volatile, input, prompt, messages, state: session.state, signal: turn.signal }
        Promise.resolve(withModelCalls(track, () => agent(context))).then(resolve, reject)
      })
      for (const serving of inFlight) await serving
      turn.throwIfCancelled()
    } catch (error) {
      if (error === OUT_OF_TURNS) return { status: 'max_turns', output: '' }
      if (!isTracegateError(error)) handler.check()
      throw error
    } finally {
      // A call that comes after the answer must neither spend nor be recorded.
      turn.cancel(new Error('The agent has already answered.'))
    }
    handler.check()
    anyReply ||= replies.length > 0
    if (!anyReply) throw new TracegateError('config', NO_CALLS)
    return endingOf(replies.at(-1), returned)
  }

  return { respond, finish: () => handler.finish() }
}

function refusal(error: Error): Response {
  return Response.json(
    { type: 'error', error: { type: 'invalid_request_error', message: error.message } },
    { status: 400 },
  )
}

function endingOf(last: Reply | undefined, returned: unknown): Ending {
  const lastText =
    last?.blocks.flatMap((block) => (block.name === 'text' ? block.data.text : [])).join('\n') ?? ''
  const output = returned === undefined || returned === null ? lastText : textOf(toJson(returned))
  const cutShort = STATUS_OF_STOP[last?.stop ?? 'end']
  if (cutShort) return { status: cutShort, output }
  if (output.trim()) return { status: 'completed', output }
  return { status: last?.stop === 'tool_use' ? 'incomplete' : 'empty', output }
}
