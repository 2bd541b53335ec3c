import { TracegateError } from '../util/errors.ts'
import { isObject, type JsonObject, toJson } from '../util/json.ts'
import { checkOptions, is, type Rule } from '../util/options.ts'
import { type Env, GEMINI_KEYS, realValue } from './env.ts'

const MODEL_APIS = ['anthropic', 'openai', 'openai-responses'] as const

export type ModelApi = (typeof MODEL_APIS)[number]

export interface ModelOptions {
  /** Defaults to `TRACEGATE_MODEL`. */
  id?: string
  /** The API that the endpoint speaks: Anthropic Messages (the default), OpenAI Chat Completions or OpenAI Responses. */
  api?: ModelApi
  /** Defaults to `ANTHROPIC_BASE_URL` or `OPENAI_BASE_URL`, and then to the provider's own. */
  baseURL?: string
  /**
   * Defaults to `ANTHROPIC_API_KEY` or `OPENAI_API_KEY`, for the provider's own host and the environment's base URL.
   * Gemini's endpoint gets `GEMINI_API_KEY`. A server on this machine needs no key.
   */
  apiKey?: string
  /** Extra request headers. They override `ANTHROPIC_CUSTOM_HEADERS` and `OPENAI_CUSTOM_HEADERS`. */
  headers?: Record<string, string | undefined>
  /** `false`, a token budget, or an object to send unchanged. The default depends on the model. */
  thinking?: boolean | number | Record<string, unknown>
  /** Extra fields for the request's body. */
  params?: Record<string, unknown>
  /** Retries after a rate limit, an outage or a lost connection. Defaults to 2. */
  maxRetries?: number
  /** The context size in tokens. It decides how much a judge reads at once, and is known for most hosted models. */
  contextWindow?: number
}

/** A model's id, or the id with its endpoint and settings. */
export type Model = string | ModelOptions

export interface ResolvedModel extends ModelOptions {
  id: string
  api: ModelApi
  /** The headers from the environment and the `headers` option, with lower-case names. */
  headers: Record<string, string>
  /** True if the `apiKey` option decides the key, even if it is empty. The environment's key is then not used. */
  hasOwnKey?: boolean
  /** True if the environment's key, headers and organization are for another endpoint, and so are not sent. */
  isForeign?: boolean
}

const PROVIDER_ORIGINS: Record<string, RegExp> = {
  ANTHROPIC: /^https:\/\/api\.anthropic\.com$/,
  OPENAI: /^https:\/\/(?:\w+\.)?api\.openai\.com$/,
}

export const GEMINI_URL = 'https://generativelanguage.googleapis.com/v1beta/openai'

export const isGemini = (url: string | undefined): boolean => originOf(url) === originOf(GEMINI_URL)

const MODEL_RULES: Record<keyof ModelOptions, Rule> = {
  id: is.text,
  api: is.oneOf(...MODEL_APIS),
  baseURL: is.string,
  apiKey: is.string,
  headers: {
    expects: 'an object of strings',
    accepts: (value) =>
      isObject(value) && Object.values(value).every((text) => is.string.accepts(text ?? '')),
  },
  thinking: is.either(is.boolean, is.count, is.object),
  params: is.object,
  maxRetries: is.nonNegative,
  contextWindow: is.count,
}

export const MODEL_RULE: Rule = is.either(is.text, is.object)
export const JUDGE_RULE: Rule = is.either(MODEL_RULE, is.boolean)

export function checkModel(where: string, model: unknown): void {
  if (isObject(model)) checkOptions(where, model, MODEL_RULES)
}

export const variablePrefix = ({ api }: { api: string }): string =>
  api === 'anthropic' ? 'ANTHROPIC' : 'OPENAI'

export function resolveModel(model: Model | undefined, env: Env): ResolvedModel {
  const options = typeof model === 'string' ? { id: model } : (model ?? {})
  const id = options.id ?? env.TRACEGATE_MODEL
  if (!id) {
    throw new TracegateError(
      'config',
      `No model is set. Name one with the "model" option, as in tracegate({ model: 'claude-sonnet-5-5' }), or set TRACEGATE_MODEL.`,
    )
  }
  const api = options.api ?? 'anthropic'
  const prefix = variablePrefix({ api })
  const ownKey = realValue(options.apiKey)
  // `apiKey: process.env.UNSET` must not send one provider's key to another.
  const hasOwnKey = Boolean(ownKey || (options.baseURL && 'apiKey' in options))
  const usual = env[`${prefix}_BASE_URL`]
  const baseURL = options.baseURL || usual
  const origin = originOf(baseURL)
  const isForeign = origin !== originOf(usual) && !PROVIDER_ORIGINS[prefix]?.test(origin ?? '')
  const headers = [
    !isForeign &&
      api !== 'anthropic' && {
        'openai-organization': env.OPENAI_ORG_ID,
        'openai-project': env.OPENAI_PROJECT_ID,
      },
    !isForeign && parseHeaders(env[`${prefix}_CUSTOM_HEADERS`]),
    options.headers,
  ].flatMap((group) => Object.entries(group || {}))
  const keyVariables = [
    ...(isForeign ? [] : [`${prefix}_API_KEY`, `${prefix}_AUTH_TOKEN`]),
    ...(isGemini(baseURL) ? GEMINI_KEYS : []),
  ]
  return {
    ...options,
    id,
    api,
    baseURL,
    apiKey: hasOwnKey ? ownKey : keyVariables.map((name) => env[name]).find(Boolean),
    headers: Object.fromEntries(
      headers.flatMap(([name, value]) => (value ? [[name.toLowerCase(), value]] : [])),
    ),
    hasOwnKey,
    isForeign,
  }
}

/** Reads the `Name: value` lines of a `*_CUSTOM_HEADERS` variable. */
export const parseHeaders = (lines = ''): Record<string, string> =>
  Object.fromEntries(
    [...lines.matchAll(/^([^:\n]+):(.*)/gm)].map(([, name = '', value = '']) => [name.trim(), value.trim()]),
  )

const originOf = (url?: string): string | undefined => (url && URL.canParse(url) ? new URL(url).origin : url)

/** The settings that make a recording stale when they change. The API, endpoint, key and headers do not. */
export function modelSettings({ thinking, params = {} }: ResolvedModel): JsonObject {
  return toJson({ thinking, params: Object.keys(params).length ? params : undefined }) as JsonObject
}
