// The price list is large, so import this file only where a model is about to be called.
import { calcPrice, type ModelPrice } from '@pydantic/genai-prices'
import type { ResolvedModel } from './model.ts'
import { isLoopback } from './provider-error.ts'

/** US dollars for a million tokens, or for a thousand calls of a tool that the provider runs. */
export interface Price {
  input: number
  output: number
  /** Defaults to `input`. */
  cacheRead?: number
  /** Defaults to 1.25 times `input`. */
  cacheWrite?: number
  /** A cache write that is kept for an hour. Defaults to twice `input`. */
  longCacheWrite?: number
  inputAudio?: number
  outputAudio?: number
  /** Images and video. Defaults to `input`. */
  inputImage?: number
  outputImage?: number
  webSearch?: number
  fileSearch?: number
  /** Any other tool that has a fee, such as a code interpreter. */
  hostedTool?: number
}

/** A price, with the list's fee for a thousand requests. */
export type ListedPrice = Price & { request?: number }

/** An id of the AI SDK's gateway: `vendor/model`. Not open-weight models, whose price depends on the host. */
const VENDOR_AND_MODEL = /^(openai|anthropic|google|xai|cohere|voyage)\/(?!gpt-oss|gemma)([^:]+)$/
/** Such as `amazon.nova-pro-v1:0` and `us.anthropic.claude-sonnet-4-6`. */
const BEDROCK_MODEL = /^[a-z-]+\.[a-z]/
/** An Ollama model id, which gets no built-in price: `deepseek-r1:8b` does not cost what DeepSeek charges. */
const TAGGED_MODEL = /^[^:/]+:[^:]+$/
/** Each call also pays for a search, which the list leaves out. */
const SEARCH_MODEL = /-search(?:-preview|-api|$)/
/** The list lacks Anthropic's fast mode, which doubles the token prices of these models. */
const DOUBLES_WHEN_FAST = /^claude-opus-(?:4-8|5|5-5)$/
/** Units that a reply's usage does not count, such as hours of audio. */
const UNCOUNTED = /hours|chars|pages|messages|citation/

const isOllamaModel = (model: string): boolean => TAGGED_MODEL.test(model) && !BEDROCK_MODEL.test(model)

/** A model's built-in price for a prompt of this length. Undefined when it is unknown. */
export function listedPrice(model: string, inputTokens: number, tier?: string): ListedPrice | undefined {
  if (SEARCH_MODEL.test(model) || isOllamaModel(model)) return undefined
  const { id, providerId } = listingOf(model)
  const standard = calcPrice({}, id, { providerId })
  if (!standard || Object.keys(standard.model_price).some((unit) => UNCOUNTED.test(unit))) return undefined
  const isGoogle = standard.provider.id === 'google'
  const price = priceFrom(standard.model_price, inputTokens, isGoogle)
  if (!tier) return price
  if (tier === 'fast' && DOUBLES_WHEN_FAST.test(standard.model.id))
    return priceFrom(standard.model_price, inputTokens, isGoogle, 2)
  const rates = calcPrice({}, id, { providerId, priceContext: { service_tier: tier } })?.model_price ?? {}
  const atTier = priceFrom(rates, inputTokens, isGoogle)
  // The list answers with the standard price for a tier that it does not know.
  return atTier.output > price.output ? atTier : undefined
}

/** The id and provider to look a model up by. The price list finds some models only when it is given their provider. */
function listingOf(model: string): { id: string; providerId?: string } {
  const [, vendor, id] = VENDOR_AND_MODEL.exec(model) ?? []
  if (id) return { id, providerId: vendor }
  if (BEDROCK_MODEL.test(model)) return { id: model, providerId: 'aws' }
  return { id: model, providerId: /^text-embedding-(?:3|ada)/.test(model) ? 'openai' : undefined }
}

function priceFrom(rates: ModelPrice, inputTokens: number, isGoogle: boolean, factor = 1): ListedPrice {
  function rate(unit: string): number | undefined {
    const listed = rates[unit]
    if (typeof listed !== 'object') return listed
    return listed.tiers.findLast(({ start }) => inputTokens > start)?.price ?? listed.base
  }
  function tokens(kind: string): number | undefined {
    const listed = rate(`${kind}_mtok`)
    return listed && listed * factor
  }
  const input = tokens('input') ?? 0
  const output = Math.max(tokens('output') ?? 0, tokens('output_reasoning') ?? 0)
  return {
    input,
    output,
    cacheRead: tokens('cache_read'),
    cacheWrite: tokens('cache_write') ?? input,
    longCacheWrite: tokens('cache_write_1h'),
    // Google's audio is listed wherever it costs more than text. OpenAI's is missing for some models.
    inputAudio: tokens('input_audio') ?? (isGoogle ? input : undefined),
    outputAudio: tokens('output_audio') ?? (isGoogle ? output : undefined),
    inputImage: tokens('input_image') ?? tokens('input_video'),
    outputImage: tokens('output_image') ?? tokens('output_video'),
    webSearch: rate('web_searches_kcount'),
    fileSearch: rate('storage_searches_kcount'),
    request: rate('requests_kcount'),
  }
}

/** Every current Claude model takes at least this many tokens, and the list lags behind new ones. */
const LEAST_OF_CLAUDE = 200_000

/** How many tokens a model takes in one request, if that is known. */
export function contextWindowOf({ id, baseURL, contextWindow }: ResolvedModel): number | undefined {
  // A local server sets a limit of its own, and Ollama cuts a longer request short without saying so.
  if (contextWindow || isLoopback(baseURL) || isOllamaModel(id)) return contextWindow
  const listing = listingOf(id)
  const listed = calcPrice({}, listing.id, { providerId: listing.providerId })?.model.context_window
  return listed ?? (id.includes('claude-') ? LEAST_OF_CLAUDE : undefined)
}
