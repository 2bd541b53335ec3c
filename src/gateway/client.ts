import type { Delta, Observation } from '../providers/api.ts'
import type { Complete } from '../providers/complete.ts'
import { replyText } from '../providers/content.ts'
import type { Dialect, ModelRequest } from '../providers/dialect.ts'
import { PLACEHOLDER_KEY } from '../providers/env.ts'
import type { ResolvedModel } from '../providers/model.ts'
import { isLoopback, missingKey, providerError, refusalError } from '../providers/provider-error.ts'
import type { DataOf, EventBody } from '../trace/events.ts'
import { isTracegateError, messageOf, TracegateError } from '../util/errors.ts'
import type { JsonObject } from '../util/json.ts'
import { type CallContext, type Metered, sendMetered } from './meter.ts'

/** One reply, as the events that record it. */
export interface Turn {
  response: DataOf<'model.response'>
  blocks: EventBody[]
}

/** An exchange with a model that remembers its messages. */
export interface Conversation {
  say(text: string): void
  observe(results: Observation[]): void
  reply(onDelta?: (delta: Delta) => void): Promise<Turn>
}

type Opening = Omit<ModelRequest, 'messages'>

// Extras that tracegate asks for unbidden, and that an endpoint turned out not to have.
const unsupported = new Set<string>()

export async function converse(
  given: ResolvedModel,
  opening: Opening,
  context: CallContext,
): Promise<Conversation> {
  if (given.baseURL && !/^https?:\/\//.test(given.baseURL)) {
    throw new TracegateError('config', `The base URL of "${given.id}" must start with http:// or https://.`)
  }
  if (!given.apiKey && !isLoopback(given.baseURL)) throw missingKey(given.api, given.id)
  const { dialect } = await (given.api === 'openai'
    ? import('../providers/openai/chat-dialect.ts')
    : import('../providers/anthropic/dialect.ts'))
  // With both given, an SDK never looks for credentials or an endpoint of its own.
  const model = {
    ...given,
    apiKey: given.apiKey ?? PLACEHOLDER_KEY,
    baseURL: given.baseURL ?? dialect.defaultBaseURL,
  }
  const messages: JsonObject[] = []

  return {
    say: (text) => messages.push({ role: 'user', content: text }),
    observe: (results) => messages.push(...dialect.observations(results)),
    async reply(onDelta) {
      const { read } = await send(dialect, model, { ...opening, messages }, context, onDelta)
      const { body, reply, response } = await read()
      messages.push(dialect.echo(body, model))
      return { response, blocks: reply.blocks }
    },
  }
}

async function send(
  dialect: Dialect,
  model: ResolvedModel & { baseURL: string },
  wanted: ModelRequest,
  context: CallContext,
  onDelta?: (delta: Delta) => void,
): Promise<Metered> {
  const extra = (name: string): string => `${model.baseURL} ${model.id} ${name}`
  const request = {
    ...wanted,
    think: wanted.think && !unsupported.has(extra('think')),
    schema: unsupported.has(extra('schema')) ? undefined : wanted.schema,
  }
  // The SDK retries, honouring Retry-After. Each attempt passes the budget, and a refusal ends the retries.
  const overBudget = new AbortController()
  const signal = AbortSignal.any([context.signal, overBudget.signal])
  let last: Metered | undefined
  const metered: typeof fetch = async (url, init) => {
    last = await sendMetered({ api: dialect.api, model: model.id, onDelta }, context, () =>
      fetch(url, init),
    ).catch((error) => {
      if (isTracegateError(error)) overBudget.abort(error)
      throw error
    })
    return last.response.ok ? new Response('') : last.response
  }

  try {
    await dialect.send(model, request, { fetch: metered, signal })
    return last as Metered
  } catch (error) {
    signal.throwIfAborted()
    const { status, cause } = error as { status?: number; cause?: { cause?: unknown } }
    const detail = messageOf(cause?.cause ?? error)
    const lacking = status === 400 || status === 422 ? rejectedExtra(model, request, detail) : undefined
    if (!lacking) throw providerError({ api: model.api, model: model.id, url: model.baseURL, status, detail })
    unsupported.add(extra(lacking))
    return send(dialect, model, wanted, context, onDelta)
  }
}

function rejectedExtra(model: ResolvedModel, request: ModelRequest, detail: string): string | undefined {
  if (request.schema && /output_config|format|schema|structured/i.test(detail)) return 'schema'
  const askedUnbidden = request.think && model.thinking === undefined && model.api === 'anthropic'
  // Later in a conversation, a complaint about thinking is about the history.
  return askedUnbidden && request.messages.length === 1 && /thinking/i.test(detail) ? 'think' : undefined
}

/** One-off questions to a model. `onTurn` hears what each cost. */
export function completer(
  model: ResolvedModel,
  context: CallContext,
  onTurn?: (turn: Turn) => void,
): Complete {
  return async ({ system, user, schema, maxTokens }) => {
    const limit = model.params?.max_tokens === undefined ? maxTokens : undefined
    const conversation = await converse(
      model,
      { system, tools: [], schema, maxTokens: limit, think: false },
      context,
    )
    conversation.say(user)
    const turn = await conversation.reply()
    onTurn?.(turn)
    const { stop, stopDetail } = turn.response
    if (stop === 'refusal') throw refusalError(model.id, stopDetail)
    return { text: replyText(turn.blocks), truncated: stop === 'max_tokens' || stop === 'other' }
  }
}
