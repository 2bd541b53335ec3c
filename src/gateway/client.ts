import { namesLogin } from '../providers/anthropic/credentials.ts'
import { dialect as anthropic } from '../providers/anthropic/dialect.ts'
import type { Delta, Image, Observation } from '../providers/api.ts'
import type { Complete } from '../providers/complete.ts'
import { replyText } from '../providers/content.ts'
import type { Dialect, MayTry, ModelRequest } from '../providers/dialect.ts'
import { PLACEHOLDER_KEY } from '../providers/env.ts'
import { type ModelApi, type ResolvedModel, variablePrefix } from '../providers/model.ts'
import { dialect as openai } from '../providers/openai/chat-dialect.ts'
import { dialect as responses } from '../providers/openai/responses-dialect.ts'
import { isLoopback, missingKey, refusalError } from '../providers/provider-error.ts'
import type { DataOf, Echo, EventBody } from '../trace/events.ts'
import { withoutLeadingThinking } from '../trace/thinking-tags.ts'
import { TracegateError } from '../util/errors.ts'
import { canonicalJson, type JsonObject, tryParseJson } from '../util/json.ts'
import type { CallContext } from './meter.ts'
import { sendWithRetries } from './retries.ts'

/** One reply, as the events that record it. */
export interface ModelReply {
  response: DataOf<'model.response'>
  blocks: EventBody[]
  echo?: Echo
  /** True if `blocks` are not enough to send the reply back to the API, so `echo` must be stored. */
  needsEcho?: boolean
}

/** A conversation with a model, which keeps the message history. */
export interface Chat {
  say(content: string | (string | Image)[]): void
  /** Adds a reply from before the run. */
  recall(text: string): void
  /** Adds a reply from this run, live or reused. */
  remember(reply: ModelReply): void
  observe(results: Observation[]): void
  reply(onDelta?: (delta: Delta) => void): Promise<ModelReply>
}

type Opening = Omit<ModelRequest, 'messages'>

const DIALECTS: Record<ModelApi, Dialect> = { anthropic, openai, 'openai-responses': responses }

const TOOL_PARAMS = ['tool_choice', 'parallel_tool_calls', 'max_tool_calls']
const LIMIT_PARAMS = ['max_tokens', 'max_completion_tokens', 'max_output_tokens']
const NO_VISION = /(?:image|vision|multi-?modal|pdf).*support|support.*(?:image|vision|pdf)|unknown variant/i

export function openChat(given: ResolvedModel, opening: Opening, context: CallContext): Chat {
  checkEndpoint(given)
  const dialect = DIALECTS[given.api]
  const model: ResolvedModel = {
    ...given,
    apiKey: given.apiKey ?? (signsIn(given) ? undefined : PLACEHOLDER_KEY),
    params: opening.tools.length ? given.params : withoutToolParams(given.params),
  }
  // Results are formatted anew for each request, since the model may turn out not to accept their attachments.
  const history: (JsonObject | Observation[])[] = []
  let carried: JsonObject = {}

  function requestFor(mayTry: MayTry): ModelRequest {
    const shown = (result: Observation): Observation =>
      result.attachments?.length && mayTry('attachments', NO_VISION)
        ? result
        : { ...result, attachments: undefined }
    const messages = history.flatMap((entry) =>
      Array.isArray(entry) ? dialect.observations(entry.map(shown)) : [entry],
    )
    return { ...opening, messages, carried }
  }

  return {
    say: (content) =>
      history.push({
        role: 'user',
        content: typeof content === 'string' ? content : content.map(dialect.userPart),
      }),
    recall: (text) => history.push({ role: 'assistant', content: text }),
    remember({ blocks, echo }) {
      const own = echo?.api === given.api ? echo : undefined
      history.push(...(own?.messages ?? dialect.restate(blocks)))
      carried = { ...carried, ...own?.carried }
    },
    observe: (results) => history.push(results),
    async reply(onDelta) {
      const { body, reply, response } = await sendWithRetries(
        { dialect, model, requestFor, onDelta },
        context,
      )
      const { blocks } = reply
      const echo = { api: given.api, messages: dialect.echo(body, model), carried: dialect.carry?.(body) }
      const needsEcho =
        Boolean(echo.carried) || meaningOf(echo.messages) !== meaningOf(dialect.restate(blocks))
      return { response, blocks, echo, needsEcho }
    },
  }
}

/** Messages as comparable text. Ignores empty fields and whitespace in tool call arguments. */
function meaningOf(messages: JsonObject[]): string {
  const plain = (key: string, value: unknown): unknown =>
    key === 'arguments' && typeof value === 'string' ? (tryParseJson(value) ?? value) : value || undefined
  return canonicalJson(JSON.parse(JSON.stringify(messages, plain)))
}

/** Whether to use the Anthropic login named in the environment. It applies only where the environment's key would. */
const signsIn = ({ api, hasOwnKey, isForeign }: ResolvedModel): boolean =>
  api === 'anthropic' && !hasOwnKey && !isForeign && namesLogin(process.env)

function checkEndpoint(model: ResolvedModel): void {
  const { id, baseURL, apiKey } = model
  if (baseURL && !(/^https?:\/\//.test(baseURL) && URL.canParse(baseURL))) {
    throw new TracegateError(
      'config',
      `The base URL of "${id}" must start with http:// or https:// and a host.`,
    )
  }
  if (!apiKey && !isLoopback(baseURL) && !signsIn(model)) throw missingKey(model)
  // Checked here, since the error that `Headers` throws for such a key would quote it.
  if (apiKey && /[^\x20-\x7e]/.test(apiKey)) {
    throw new TracegateError(
      'config',
      `The key for "${id}" contains a line break or a non-ASCII character. Copy the key again.`,
    )
  }
  try {
    new Headers(model.headers)
  } catch {
    throw new TracegateError(
      'config',
      `A header for "${id}" contains a character that HTTP does not allow. Check its "headers", and ${variablePrefix(model)}_CUSTOM_HEADERS.`,
    )
  }
}

/** Drops the tool settings, which APIs refuse in a request with no tools, as when a judge shares the agent's model. */
function withoutToolParams(params: ResolvedModel['params'] = {}): ResolvedModel['params'] {
  if (params.tools) return params
  return Object.fromEntries(Object.entries(params).filter(([name]) => !TOOL_PARAMS.includes(name)))
}

/** Returns a function that asks a model one-off questions. `onReply` gets each reply, with its cost. */
export function completer(
  model: ResolvedModel,
  context: CallContext,
  onReply?: (reply: ModelReply) => void,
): Complete {
  return async ({ system, shared, user, schema, maxTokens }) => {
    const limit = LIMIT_PARAMS.some((name) => model.params?.[name] !== undefined) ? undefined : maxTokens
    const chat = openChat(
      model,
      { system, shared, tools: [], schema, maxTokens: limit, think: false },
      context,
    )
    chat.say(user)
    const reply = await chat.reply()
    onReply?.(reply)
    const { stop, stopDetail } = reply.response
    if (stop === 'refusal') throw refusalError(model.id, stopDetail)
    const text = withoutLeadingThinking(replyText(reply.blocks))
    return { text, truncated: stop === 'max_tokens' || stop === 'other', stopDetail }
  }
}
