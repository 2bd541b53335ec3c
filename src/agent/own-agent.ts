import type { Reply } from '../providers/api.ts'
import { replyText } from '../providers/content.ts'
import { eventsNamed } from '../trace/events.ts'
import { Cancellation } from '../util/deadline.ts'
import { isTracegateError, TracegateError } from '../util/errors.ts'
import { textOf, toJson } from '../util/json.ts'
import { checkFaults, type Fault } from './faults.ts'
import { type ModelCall, refusal, withModelCalls } from './intercept.ts'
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

export interface Answered {
  response: Response
  /** `position` is its place in the recording, whichever call finishes first this time. */
  reply?: Reply & { position: number }
}

export interface CallHandler {
  /** Whether every recorded call has been made. */
  readonly isSpent: boolean
  answer(call: ModelCall): Promise<Answered>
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

const ANSWERED =
  "This call came after its agent had answered. If tests share a queue or a limiter, it may be another test's: wrap its callbacks in AsyncResource.bind."

/** A call that allows no more is a classifier, and is meant to be cut short. */
const MOST_LABEL_TOKENS = 16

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
    const replies: NonNullable<Answered['reply']>[] = []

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
      if (isTracegateError(error)) throw error
      session.cancellation.throwIfCancelled()
      for (const serving of inFlight) await serving
      handler.check()
      if (error === OUT_OF_TURNS) return { status: 'max_turns', output: '' }
      if (!replies.length || !handler.isSpent) throw error
      return {
        status: 'threw',
        output: '',
        thrown: error instanceof Error ? error : new Error(String(error)),
      }
    } finally {
      // A call that comes after the answer must neither spend nor be recorded.
      turn.cancel(new Error(ANSWERED))
    }
    handler.check()
    anyReply ||= replies.length > 0
    if (!anyReply) throw new TracegateError('config', NO_CALLS)
    return endingOf(
      replies.sort((a, b) => a.position - b.position),
      returned,
    )
  }

  function finish(): void {
    handler.finish()
    const declared = eventsNamed(session.log.events, 'tools').flatMap(({ data }) =>
      data.tools.map(({ name }) => name),
    )
    checkFaults('The eval', faults ?? [], declared)
  }

  return { respond, finish }
}

function endingOf(replies: Reply[], returned: unknown): Ending {
  const last = replies.at(-1)
  const hasOwnOutput = returned !== undefined && returned !== null
  const output = hasOwnOutput ? textOf(toJson(returned)) : replyText(last?.blocks ?? [])
  const isLabel = ({ stop, usage }: Reply): boolean =>
    stop === 'max_tokens' && (usage?.outputTokens ?? Infinity) <= MOST_LABEL_TOKENS
  const isInAnswer = (reply: Reply): boolean => {
    const text = replyText(reply.blocks)
    return (
      (reply === last && !(hasOwnOutput && isLabel(reply))) ||
      (text !== '' && (isLabel(reply) ? output === text : output.includes(text)))
    )
  }
  const cutShort = replies
    .filter(isInAnswer)
    .map(({ stop }) => STATUS_OF_STOP[stop])
    .find(Boolean)
  if (cutShort) return { status: cutShort, output }
  if (output.trim()) return { status: 'completed', output }
  return { status: last?.stop === 'tool_use' ? 'incomplete' : 'empty', output }
}
