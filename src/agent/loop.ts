import type { Conversation, Turn } from '../gateway/client.ts'
import { replyText } from '../providers/content.ts'
import type { ResolvedModel } from '../providers/model.ts'
import type { DataOf } from '../trace/events.ts'
import { canonicalJson, textOf } from '../util/json.ts'
import type { Fault } from './faults.ts'
import { toObservation } from './observation.ts'
import { type Agent, type Ending, type Session, STATUS_OF_STOP } from './session.ts'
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

/** The built-in agent: reason, act, observe, until the model answers or a limit ends the run. */
export function builtInAgent(options: LoopOptions, session: Session): Agent {
  const { maxTurns = DEFAULT_MAX_TURNS, stallWindow = DEFAULT_STALL_WINDOW } = options
  let runner: ToolRunner
  let conversation: Conversation | undefined

  async function nextTurn(): Promise<Turn> {
    if (!session.live) return session.log.reply()
    const { log, streams } = session
    const turn = await (conversation as Conversation).reply(streams ? (delta) => log.delta(delta) : undefined)
    log.emit({ name: 'model.response', data: turn.response })
    for (const block of turn.blocks) log.emit(block)
    return turn
  }

  async function act(calls: DataOf<'tool.call'>[]): Promise<DataOf<'tool.result'>[]> {
    const answers = await runner.runAll(calls, session.live ? undefined : session.log.results())
    for (const [index, { result, cache }] of answers.entries()) {
      if (cache)
        session.log.emit({ name: `cache.${cache}`, data: { id: result.id, name: calls[index]?.name ?? '' } })
      session.log.emit({ name: 'tool.result', data: result })
    }
    const results = answers.map(({ result }) => result)
    conversation?.observe(results.map((result, index) => toObservation(result, calls[index])))
    return results
  }

  async function respond(input: string): Promise<Ending> {
    if (session.live) conversation ??= await openConversation(options, session)
    runner ??= new ToolRunner({ ...options, ...session, restore: session.redactor.restorer() })
    conversation?.say(input)
    const isNew = noveltyTracker()
    let stepsWithNothingNew = 0

    for (let turn = 0; turn < maxTurns; turn++) {
      session.cancellation.throwIfCancelled()
      const { response, blocks } = await nextTurn()
      const output = replyText(blocks)
      // A reply that was cut short may hold half a call, so none of its calls run.
      const cutShort = STATUS_OF_STOP[response.stop ?? 'end']
      if (cutShort) return { status: cutShort, output }
      if (response.stop === 'pause') continue

      const calls = blocks.flatMap((block) =>
        block.name === 'tool.call' && !block.data.server ? block.data : [],
      )
      if (!calls.length) return { status: output.trim() || turn > 0 ? 'completed' : 'empty', output }
      if (response.stop !== 'tool_use') return { status: 'stopped', output }

      const results = await act(calls)
      const learned = calls.filter((call, index) => isNew(call, results[index])).length > 0
      stepsWithNothingNew = learned ? 0 : stepsWithNothingNew + 1
      if (stepsWithNothingNew >= stallWindow) return { status: 'stalled', output }
    }
    return { status: 'max_turns', output: '' }
  }

  return { respond }
}

async function openConversation(
  { model, prompt, toolbox, maxTokens }: LoopOptions,
  session: Session & { live: true },
): Promise<Conversation> {
  const { converse } = await import('../gateway/client.ts')
  const tools = [...toolbox.values()].map(({ definition }) => definition)
  return converse(model, { system: prompt, tools, maxTokens, think: true }, session.calls)
}

function noveltyTracker(): (call: DataOf<'tool.call'>, result?: DataOf<'tool.result'>) => boolean {
  const seen = new Set<string>()
  return ({ name, input }, result) => {
    const { size } = seen
    return seen.add(`${name} ${canonicalJson(input)} ${textOf(result?.output)}`).size > size
  }
}
