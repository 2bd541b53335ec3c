import type { Agent, AgentRun } from '../agent/agent.ts'
import { volatileFor } from '../agent/clock.ts'
import type { Ending } from '../agent/ending.ts'
import { builtInAgent } from '../agent/loop.ts'
import { loadHistory, loadMessage, type Message, textMessage } from '../agent/message.ts'
import { fillPrompt } from '../agent/prompt.ts'
import { openToolbox } from '../agent/toolbox.ts'
import { DEFAULT_USER_TURNS, isSimulated, simulateUser } from '../agent/user.ts'
import { modelSettings, type ResolvedModel, resolveModel } from '../providers/model.ts'
import type { Identity } from '../snapshot/file.ts'
import { FORMAT_VERSION } from '../trace/events.ts'
import { redactError } from '../trace/redact-error.ts'
import { redactValue } from '../trace/redact-value.ts'
import { declaredEffect } from '../trace/tool-effect.ts'
import { displayPath } from '../util/files.ts'
import { type JsonObject, mapValues, toJson } from '../util/json.ts'
import { is } from '../util/options.ts'
import type { RunEnvironment } from './environment.ts'
import type { AnyCapture } from './options.ts'

/** Runs the agent on one task. */
export async function runAgent(
  options: AnyCapture,
  environment: RunEnvironment,
  identity: Identity,
  stateless: Omit<AgentRun, 'state'>,
): Promise<{ state: unknown; value: unknown; thrown?: Error }> {
  const { gateway } = stateless
  const model = options.agent ? undefined : resolveModel(options.model, environment.env)
  const settings = settingsOf(options, model, environment)
  const { imageFiles = { folder: environment.root } } = environment
  const conversation = loadHistory(options.history ?? [], imageFiles)
  const history = conversation.map(({ value, parts, ...stored }) => stored)
  let next: Message | undefined = loadMessage('user', options.input, imageFiles)
  gateway.hearHistory(history)
  gateway.log.note({
    name: 'trace.start',
    data: {
      version: FORMAT_VERSION,
      ...identity,
      model: model?.id,
      settings,
      ...(history.length > 0 && { history }),
    },
  })

  const vars = typeof options.vars === 'function' ? options.vars(volatileFor(gateway, 'vars')) : options.vars
  const prompt = fillPrompt(options.prompt ?? '', vars ?? {}, !options.agent).toWellFormed()
  const prompts = mapValues(options.prompts ?? {}, (own) => fillPrompt(own, vars ?? {}, false).toWellFormed())
  const { setup } = options
  const state = setup && (await gateway.as({ name: 'setup' }, () => setup(volatileFor(gateway, 'setup'))))
  const run: AgentRun = { ...stateless, state }
  const agent = await openAgent(options, model, { prompt, prompts }, run, environment)

  let ending: Ending
  let turn = 0
  do {
    conversation.push(next)
    gateway.hear(next.text, piecesOf(next))
    // For the user's own agent, user messages are read from its requests instead.
    if (!options.agent) gateway.log.note({ name: 'user', data: { text: next.text, images: next.images } })
    ending = await agent.respond(conversation)
    conversation.push(textMessage('assistant', ending.output))
    const text: string | undefined =
      ending.status === 'completed'
        ? await nextInput(options, turn++, conversation, run, environment)
        : undefined
    next = text === undefined ? undefined : textMessage('user', text)
  } while (next)

  agent.finish?.()
  const output = options.agent && ending.output
  await gateway.end({ status: ending.status, output }, Boolean(options.agent))
  const { redactor } = gateway.log
  return {
    state,
    value: redactValue(ending.value, redactor.listedOnly),
    thrown: ending.thrown && redactError(ending.thrown, redactor),
  }
}

/** The strings inside a structured message. */
function piecesOf({ value, parts }: Message): string[] {
  if (parts) return parts.filter((part) => typeof part === 'string')
  const pieces: string[] = []
  if (typeof value === 'object') {
    JSON.stringify(toJson(value), (_, child) => {
      if (is.text.accepts(child)) pieces.push(child)
      return child
    })
  }
  return pieces
}

async function openAgent(
  options: AnyCapture,
  model: ResolvedModel | undefined,
  { prompt, prompts }: { prompt: string; prompts: Record<string, string> },
  run: AgentRun,
  { root }: RunEnvironment,
): Promise<Agent> {
  if (options.agent) {
    const { ownAgent } = await import('../agent/own-agent.ts')
    return ownAgent({ ...options, agent: options.agent, prompt, prompts }, run)
  }
  const toolbox = await openToolbox(options.tools ?? [])
  const tools = [...toolbox.values()].map(({ tool, definition: { name, description, schema, native } }) => ({
    name,
    description,
    // A server tool has settings in place of a schema, and they too must make a recording stale.
    schema: schema ?? { 'x-settings': native },
    effect: tool && declaredEffect(tool),
  }))
  const file = typeof options.prompt === 'object' ? displayPath(options.prompt.file, root) : undefined
  run.gateway.log.note({ name: 'prompt', data: { text: prompt, file } })
  run.gateway.log.note({ name: 'tools', data: { tools } })
  return builtInAgent({ ...options, model: model as ResolvedModel, prompt, toolbox }, run)
}

async function nextInput(
  options: AnyCapture,
  turn: number,
  history: Message[],
  run: AgentRun,
  { env }: RunEnvironment,
): Promise<string | undefined> {
  const { user } = options
  if (!isSimulated(user)) return user?.[turn]
  if (turn >= (user.maxTurns ?? DEFAULT_USER_TURNS)) return undefined
  const model = resolveModel(user.model ?? options.model, env)
  return run.gateway.userTurn(history.at(-1)?.text ?? '', (context) =>
    simulateUser(user, model, history, context),
  )
}

/** The settings to store in `trace.start`: those that make a recording stale and that no later event holds. */
function settingsOf(
  options: AnyCapture,
  model: ResolvedModel | undefined,
  { env }: RunEnvironment,
): JsonObject {
  const { maxTokens, faults, user } = options
  const userModel = isSimulated(user) && resolveModel(user.model ?? options.model, env)
  return toJson({
    ...(model && modelSettings(model)),
    maxTokens,
    faults: faults?.length ? faults : undefined,
    user: userModel ? { ...user, model: userModel.id, ...modelSettings(userModel) } : undefined,
  }) as JsonObject
}
