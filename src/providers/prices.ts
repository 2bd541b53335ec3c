import type { TokenUsage } from '../trace/events.ts'
import { checkOptions, is, type Rule } from '../util/options.ts'

/** US dollars for a million tokens. Cached tokens cost the same as input unless they have a price. */
export interface Price {
  input: number
  output: number
  cacheRead?: number
  cacheWrite?: number
  /** For a thousand web searches that the provider runs. */
  webSearch?: number
}

/** Prices by model id. They replace the built-in ones. */
export type Prices = Record<string, Price>

/** What a call costs in US dollars. */
export type Tariff = (usage: TokenUsage) => number

/** An id of the AI SDK's gateway: `vendor/model`. Not open-weight models, whose price depends on the host. */
const VENDOR_AND_MODEL = /^(openai|anthropic|google|xai|cohere|voyage)\/(?!gpt-oss|gemma)([^:]+)$/
/** Such as `amazon.nova-pro-v1:0` and `us.anthropic.claude-sonnet-4-6`. */
const BEDROCK_MODEL = /^[a-z-]+\.[a-z]/
/** An Ollama model id, which gets no built-in price: `deepseek-r1:8b` does not cost what DeepSeek charges. */
const TAGGED_MODEL = /^[^:/]+:[^:]+$/

const PRICE_RULES: Record<keyof Price, Rule> = {
  input: is.nonNegative,
  output: is.nonNegative,
  cacheRead: is.nonNegative,
  cacheWrite: is.nonNegative,
  webSearch: is.nonNegative,
}

export function checkPrices(prices: Prices = {}): void {
  for (const [id, price] of Object.entries(prices)) {
    checkOptions(`The price of "${id}"`, price, PRICE_RULES, ['input', 'output'])
  }
}

export function ownTariff(model: string, prices: Prices = {}): Tariff | undefined {
  const price = Object.hasOwn(prices, model) ? prices[model] : undefined
  if (!price) return undefined
  const { input, output, cacheRead = input, cacheWrite = input, webSearch = 0 } = price
  return ({ inputTokens, outputTokens, cacheReadTokens = 0, cacheWriteTokens = 0, webSearches = 0 }) => {
    const uncached = inputTokens - cacheReadTokens - cacheWriteTokens
    return (
      (uncached * input +
        cacheReadTokens * cacheRead +
        cacheWriteTokens * cacheWrite +
        outputTokens * output) /
        1e6 +
      (webSearches * webSearch) / 1e3
    )
  }
}

/** Undefined when the price is unknown. */
export async function tariffOf(model: string, prices?: Prices): Promise<Tariff | undefined> {
  const own = ownTariff(model, prices)
  if (own || (TAGGED_MODEL.test(model) && !BEDROCK_MODEL.test(model))) return own
  const { calcPrice } = await import('@pydantic/genai-prices')
  const { id, ...options } = listingOf(model)
  if (!calcPrice({ input_tokens: 1, output_tokens: 1 }, id, options)) return undefined
  return (usage) => {
    const counts = {
      input_tokens: usage.inputTokens,
      output_tokens: usage.outputTokens,
      cache_read_tokens: usage.cacheReadTokens ?? 0,
      cache_write_tokens: usage.cacheWriteTokens ?? 0,
      cache_write_1h_tokens: usage.longCacheWriteTokens ?? 0,
      web_searches: usage.webSearches ?? 0,
      storage_searches: usage.fileSearches ?? 0,
    }
    return Number(calcPrice(counts, id, options)?.total_price.toFixed(9))
  }
}

/** The id and provider to look a model up by. The price list finds some models only when it is given their provider. */
function listingOf(model: string): { id: string; providerId?: string } {
  const [, vendor, id] = VENDOR_AND_MODEL.exec(model) ?? []
  if (id) return { id, providerId: vendor }
  if (BEDROCK_MODEL.test(model)) return { id: model, providerId: 'aws' }
  return { id: model, providerId: /^text-embedding-(?:3|ada)/.test(model) ? 'openai' : undefined }
}
