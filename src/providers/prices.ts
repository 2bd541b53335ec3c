import type { TokenUsage } from '../trace/events.ts'
import { checkOptions, is, type Rule } from '../util/options.ts'
import type { ListedPrice, listedPrice, Price } from './price-list.ts'

export type { Price }

/** Prices by model id, or by `id:tier` as in `gpt-5.6:priority`. They replace the built-in ones. */
export type Prices = Record<string, Price>

/** A missing price. `model` is the key to add to `prices`. `field` is set if only that field is missing. */
export interface Unpriced {
  model: string
  field?: keyof Price
}

/** What a call costs in US dollars, or which price is unknown. */
export type Tariff = (model: string, usage: TokenUsage) => number | Unpriced

const PRICE_RULES: Record<keyof Price, Rule> = {
  input: is.nonNegative,
  output: is.nonNegative,
  cacheRead: is.nonNegative,
  cacheWrite: is.nonNegative,
  longCacheWrite: is.nonNegative,
  inputAudio: is.nonNegative,
  outputAudio: is.nonNegative,
  inputImage: is.nonNegative,
  outputImage: is.nonNegative,
  webSearch: is.nonNegative,
  fileSearch: is.nonNegative,
  hostedTool: is.nonNegative,
}

/** Anthropic, OpenAI and Google each add a tenth for inference in one region. */
const REGIONAL_FACTOR = 1.1
const PREDATES_REGIONAL_PRICES = /^(?:gemini-[12]\.|claude-3|gpt-[34]|o\d|text-)/
/** For these models, the listed output price is the price of their images or speech. */
const WRITES_ONLY_MEDIA = /gpt-image|-tts\b/
/** No listed model charges more for a prompt of up to this many tokens. */
const SHORT_PROMPT = 100_000
const SHARED_COUNTS = [
  'inputTokens',
  'outputTokens',
  'cacheReadTokens',
  'cacheWriteTokens',
  'longCacheWriteTokens',
] as const

export function checkPrices(prices: Prices = {}): void {
  for (const [id, price] of Object.entries(prices)) {
    checkOptions(`The price of "${id}"`, price, PRICE_RULES, ['input', 'output'])
  }
}

const keyOf = (model: string, tier?: string): string => (tier ? `${model}:${tier}` : model)
const ownPrice = (prices: Prices, key: string): Price | undefined =>
  Object.hasOwn(prices, key) ? prices[key] : undefined

/** Whether `prices` names any model that took part in a call. */
export function hasOwnPrice(
  model: string,
  { tier, otherModels = [] }: TokenUsage,
  prices: Prices = {},
): boolean {
  return [{ model }, ...otherModels].some(
    (part) => ownPrice(prices, part.model) ?? ownPrice(prices, keyOf(part.model, tier)),
  )
}

type PriceList = typeof listedPrice

const loadPriceList = async (): Promise<PriceList> => (await import('./price-list.ts')).listedPrice

export const loadTariff = async (prices: Prices = {}): Promise<Tariff> =>
  tariffFrom(prices, await loadPriceList())

/** The cost of a call to a model in `prices`. A simple call does not load the price list, to keep replays fast. */
export async function ownCost(model: string, usage: TokenUsage, prices: Prices): Promise<number | undefined> {
  if (!hasOwnPrice(model, usage, prices)) return undefined
  const { inputTokens, outputTokens, thinkingTokens, cacheReadTokens, cacheWriteTokens, ...extras } = usage
  const isPlain = inputTokens <= SHORT_PROMPT && !Object.values(extras).some(Boolean)
  const cost = tariffFrom(prices, isPlain ? () => undefined : await loadPriceList())(model, usage)
  return typeof cost === 'number' ? cost : undefined
}

function tariffFrom(prices: Prices, list: PriceList): Tariff {
  return (requested, usage) => {
    const { tier, regional } = usage
    let total = 0
    for (const { model, ...share } of sharesOf(requested, usage)) {
      const price = priceOf(model, share.inputTokens, tier, prices, list)
      if (!price) return { model: keyOf(model, tier) }
      const cost = costAt(price, model, { ...share, regional })
      if (typeof cost === 'string') return { model: keyOf(model, tier), field: cost }
      total += cost
    }
    return Number(total.toFixed(12))
  }
}

/** Splits a call's usage by the model that bills it. */
function sharesOf(
  model: string,
  { otherModels = [], ...usage }: TokenUsage,
): (TokenUsage & { model: string })[] {
  for (const other of otherModels)
    for (const count of SHARED_COUNTS) usage[count] = Math.max(0, (usage[count] ?? 0) - (other[count] ?? 0))
  return [{ ...usage, model }, ...otherModels]
}

/** Scales the user's price for a long prompt or a tier, like the built-in one. Missing fees use the built-in price. */
function priceOf(
  model: string,
  inputTokens: number,
  tier: string | undefined,
  prices: Prices,
  list: PriceList,
): ListedPrice | undefined {
  const exact = ownPrice(prices, keyOf(model, tier))
  const own = exact ?? ownPrice(prices, model)
  const listed = list(model, inputTokens, exact ? undefined : tier)
  const base = own && list(model, 0)
  if (!own || !base || !listed) return exact ?? listed

  const { input, output, cacheRead, cacheWrite, longCacheWrite, request, ...fees } = listed
  const price: Price = fees as Price
  for (const [field, rate] of Object.entries(own) as [keyof Price, number | undefined][]) {
    const side = field.startsWith('output') ? 'output' : /^input|cache/i.test(field) ? 'input' : undefined
    if (rate !== undefined) price[field] = side && base[side] ? (rate * listed[side]) / base[side] : rate
  }
  return price
}

/** The cost in dollars, or the name of a needed field that the price lacks. */
function costAt(price: ListedPrice, model: string, usage: TokenUsage): number | keyof Price {
  const { input, output, cacheRead = input, cacheWrite = input * 1.25, request = 0 } = price
  const { longCacheWrite = Math.max(input * 2, cacheWrite) } = price
  const { cacheReadTokens: read = 0, cacheWriteTokens: written = 0, longCacheWriteTokens: kept = 0 } = usage
  const defaults: Partial<Price> = {
    inputImage: input,
    ...(WRITES_ONLY_MEDIA.test(model) && { outputImage: output, outputAudio: output }),
  }
  let tokens =
    Math.max(0, usage.inputTokens - read - written) * input +
    read * cacheRead +
    (written - kept) * cacheWrite +
    kept * longCacheWrite +
    usage.outputTokens * output
  // These were counted as text above, so only the difference is added.
  for (const field of ['inputAudio', 'inputImage', 'outputAudio', 'outputImage'] as const) {
    const [count, rate] = [usage[`${field}Tokens`], price[field] ?? defaults[field]]
    if (!count) continue
    if (rate === undefined) return field
    tokens += count * Math.max(0, rate - (field.startsWith('input') ? input : output))
  }
  let fees = request
  for (const [field, count] of [
    ['webSearch', usage.webSearches],
    ['fileSearch', usage.fileSearches],
    ['hostedTool', usage.hostedToolCalls],
  ] as const) {
    if (count && price[field] === undefined) return field
    fees += (count ?? 0) * (price[field] ?? 0)
  }
  const factor = usage.regional && !PREDATES_REGIONAL_PRICES.test(model) ? REGIONAL_FACTOR : 1
  return (tokens * factor) / 1e6 + fees / 1e3
}
