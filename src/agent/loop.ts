import type { Chat, ModelReply } from '../gateway/client.ts'
import type { CallContext } from '../gateway/meter.ts'
import { clientCalls, replyText } from '../providers/content.ts'
import type { ResolvedModel } from '../providers/model.ts'
import type { DataOf } from '../trace/events.ts'
import { textWithCalls } from '../trace/history.ts'
import { canonicalJson, textOf } from '../util/json.ts'
import type { Agent, AgentRun } from './agent.ts'
import { cutShort, type Ending, endingOf } from './ending.ts'
import type { Fault } from './faults.ts'
import type { Message } from './message.ts'
import { toObservation } from './observation.ts'
import { type Guard, ToolRunner } from './tool-runner.ts'
import type { Toolbox } from './toolbox.ts'

const DEFAULT_MAX_TURNS = 10
const DEFAULT_STALL_WINDOW = 3

export interface LoopOptions {
  model: ResolvedModel
  prompt: string
  toolbox: Toolbox
  guard?: Guard
  faults?: readonly Fault[]
  maxTurns?: number
  maxTokens?: number
  stallWindow?: number
}

/** The built-in agent: calls the model and runs its tools, until the model answers or a limit ends the run. */
export function builtInAgent(options: LoopOptions, run: AgentRun): Agent {
  const { maxTurns = DEFAULT_MAX_TURNS, stallWindow = DEFAULT_STALL_WINDOW } = options
  const { gateway } = run
  const runner = new ToolRunner({ ...options, ...run })
  let conversation: Chat | undefined
  let hasResponded = false
  /** Messages to add to the chat before the next live call. A replay never formats them. */
  const untold: ((to: Chat) => void)[] = []

  const nextTurn = (): Promise<ModelReply> =>
    gateway.reply(async (context, onDelta) => {
      conversation ??= await openConversation(options, context)
      for (const add of untold.splice(0)) add(conversation)
      return conversation.reply(onDelta)
    })

  async function respond(messages: Message[]): Promise<Ending> {
    for (const message of hasResponded ? messages.slice(-1) : messages)
      untold.push((to) => tell(to, message, options.toolbox))
    hasResponded = true
    const isNew = noveltyTracker()
    const replies = []
    let stepsWithNothingNew = 0

    while (replies.length < maxTurns) {
      run.cancellation.throwIfCancelled()
      const given = await nextTurn()
      untold.push((to) => to.remember(given))
      const { response, blocks } = given
      const reply = { ...response, blocks }
      replies.push(reply)
      if (reply.stop === 'pause') continue
      const calls = clientCalls(blocks)
      // A reply that was cut short may hold half a call, so none of its calls run.
      if (cutShort(reply) || !calls.length) return endingOf(replies)
      const output = replyText(blocks)
      if (reply.stop !== 'tool_use') return { status: 'stopped', output }

      const results = await runner.runAll(calls)
      untold.push((to) => to.observe(results.map((result, index) => toObservation(result, calls[index]))))
      const learned = calls.filter((call, index) => isNew(call, results[index])).length > 0
      stepsWithNothingNew = learned ? 0 : stepsWithNothingNew + 1
      if (stepsWithNothingNew >= stallWindow) return { status: 'stalled', output }
    }
    return { status: 'max_turns', output: '' }
  }

  return { respond }
}

function tell(chat: Chat, message: Message, toolbox: Toolbox): void {
  const { role, text, parts, toolCalls = [] } = message
  if (role === 'user') chat.say(parts ?? text)
  // Some APIs reject a call to a tool that the request doesn't list, so send such calls as text.
  else if (toolCalls.some(({ name }) => !toolbox.has(name))) chat.recall(textWithCalls(message))
  else {
    for (const { output, ...call } of toolCalls) {
      chat.remember({ response: {}, blocks: [{ name: 'tool.call', data: call }] })
      chat.observe([toObservation({ id: call.id, output }, call)])
    }
    if (text) chat.recall(text)
  }
}

async function openConversation(
  { model, prompt, toolbox, maxTokens }: LoopOptions,
  context: CallContext,
): Promise<Chat> {
  const { openChat } = await import('../gateway/client.ts')
  const tools = [...toolbox.values()].map(({ definition }) => definition)
  return openChat(model, { system: prompt, tools, maxTokens, think: true }, context)
}

function noveltyTracker(): (call: DataOf<'tool.call'>, result?: DataOf<'tool.result'>) => boolean {
  const seen = new Set<string>()
  return ({ name, input }, result) => {
    const { size } = seen
    return seen.add(`${name} ${canonicalJson(input)} ${textOf(result?.output)}`).size > size
  }
}
