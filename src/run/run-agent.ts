import { builtInAgent } from '../agent/loop.ts'
import { fillPrompt } from '../agent/prompt.ts'
import type { Agent, ChatMessage, Ending, LiveSession, ReplaySession, Session } from '../agent/session.ts'
import { openToolbox } from '../agent/toolbox.ts'
import { DEFAULT_USER_TURNS, isSimulated, simulateUser } from '../agent/user.ts'
import { volatileFor } from '../agent/volatile.ts'
import { StaleError } from '../gateway/difference.ts'
import { modelSettings, type ResolvedModel, resolveModel } from '../providers/model.ts'
import { type DataOf, eventsNamed, FORMAT_VERSION } from '../trace/events.ts'
import { declaredEffect } from '../trace/tool-effect.ts'
import { displayPath } from '../util/files.ts'
import { type JsonObject, toJson } from '../util/json.ts'
import type { Context } from './context.ts'
import type { CaptureOptions } from './options.ts'

/** Which test a run belongs to. */
export type Identity = Pick<DataOf<'trace.start'>, 'eval' | 'task' | 'trial'>

/** What a run leaves beside its trace. */
export interface Aftermath extends Pick<Ending, 'thrown'> {
  state: unknown
}

type Options = CaptureOptions<unknown>

/** Takes the agent through one task, live or against a recording. */
export async function runAgent(
  options: Options,
  context: Context,
  identity: Identity,
  stateless: Omit<LiveSession, 'state'> | Omit<ReplaySession, 'state'>,
): Promise<Aftermath> {
  const { log } = stateless
  const model = options.agent ? undefined : resolveModel(options.model, context.env)
  const settings = settingsOf(options, model, context)
  log.emit({
    name: 'trace.start',
    data: { version: FORMAT_VERSION, ...identity, model: model?.id, settings },
  })

  const vars = typeof options.vars === 'function' ? options.vars(volatileFor(log, 'vars')) : options.vars
  const template = typeof options.prompt === 'object' ? options.prompt.text : (options.prompt ?? '')
  const prompt = fillPrompt(template, vars ?? {}, !options.agent).toWellFormed()
  const session: Session = { ...stateless, state: await options.setup?.(volatileFor(log, 'setup')) }
  const agent = await openAgent(options, model, prompt, session, context)

  const history: ChatMessage[] = []
  let ending: Ending
  let input: string | undefined = options.input.toWellFormed()
  do {
    history.push({ role: 'user', content: input })
    // What the user's own agent was told is read from its requests.
    if (!options.agent) log.emit({ name: 'user', data: { text: input } })
    ending = await agent.respond(input, [...history])
    history.push({ role: 'assistant', content: ending.output })
    input = ending.status === 'completed' ? await nextInput(options, history, session, context) : undefined
  } while (input !== undefined)

  agent.finish?.()
  const output = options.agent && ending.output
  log.emit({
    name: 'trace.end',
    data: { status: ending.status, output, ms: session.live ? session.log.elapsed() : 0 },
  })
  return { state: session.state, thrown: ending.thrown && session.redactor.error(ending.thrown) }
}

async function openAgent(
  options: Options,
  model: ResolvedModel | undefined,
  prompt: string,
  session: Session,
  { root }: Context,
): Promise<Agent> {
  if (options.agent) {
    const { ownAgent } = await import('../agent/own-agent.ts')
    return ownAgent({ ...options, agent: options.agent, prompt }, session)
  }
  const toolbox = await openToolbox(options.tools ?? [])
  const tools = [...toolbox.values()].map(({ tool, definition: { name, description, schema, native } }) => ({
    name,
    description,
    // A server tool has settings in place of a schema, and they too must make a recording stale.
    schema: schema ?? { 'x-settings': native },
    effect: tool && declaredEffect(tool),
  }))
  const file =
    session.live && typeof options.prompt === 'object' ? displayPath(options.prompt.file, root) : undefined
  session.log.emit({ name: 'prompt', data: { text: prompt, file } })
  session.log.emit({ name: 'tools', data: { tools } })
  return builtInAgent({ ...options, model: model as ResolvedModel, prompt, toolbox }, session)
}

async function nextInput(
  options: Options,
  history: ChatMessage[],
  session: Session,
  { env }: Context,
): Promise<string | undefined> {
  const { user } = options
  const turn = history.length / 2 - 1
  if (!isSimulated(user)) return user?.[turn]
  if (turn >= (user.maxTurns ?? DEFAULT_USER_TURNS)) return undefined
  if (session.live) {
    const data = await simulateUser(user, resolveModel(user.model ?? options.model, env), history, session)
    session.log.emit({ name: 'user.simulated', data })
    return data.text
  }
  const recorded = eventsNamed(session.log.events, 'user.simulated')[turn]
  if (!recorded) throw new StaleError({ summary: 'the conversation now goes on where the recording ends' })
  return session.redactor.restore(recorded.data.text)
}

/** What the user supplies that no later event shows. */
function settingsOf(options: Options, model: ResolvedModel | undefined, { env }: Context): JsonObject {
  const { maxTokens, faults, user } = options
  const userModel = isSimulated(user) && resolveModel(user.model ?? options.model, env)
  return toJson({
    ...(model && modelSettings(model)),
    maxTokens,
    faults: faults?.length ? faults : undefined,
    user: userModel ? { ...user, model: userModel.id, ...modelSettings(userModel) } : undefined,
  }) as JsonObject
}
