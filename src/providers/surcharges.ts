// The settings that raise a call's price. Each API names them in its request, and most repeat them in the reply.
import type { TokenUsage } from '../trace/events.ts'
import { asNumber, asObject, asObjects, asString, type Json, type JsonObject } from '../util/json.ts'

type Surcharges = Pick<TokenUsage, 'tier' | 'regional'>

/** Tiers that cost the standard price or less, or are paid for in advance. */
const NO_PREMIUM =
  /^(?:|auto|default|standard(?:_only)?|flex|batch|deferred|offpeak|scale|reserved|provisioned_throughput|.*unspecified)$/
const REGIONAL_HOST =
  /^https:\/\/(?:\w+\.api\.openai\.com|[\w-]+-aiplatform\.googleapis\.com|aiplatform\.\w+\.rep\.googleapis\.com)\//

/** The objects in a request or a reply that may hold such a setting. */
function placesIn(body: JsonObject): JsonObject[] {
  const byProvider = Object.values(asObject(body.providerMetadata ?? body.providerOptions))
  return [body.usage, body.usageMetadata, ...byProvider, body].map(asObject)
}

/** The reply overrides the request, since a provider may serve a request at a lower tier than it asked for. */
export function surchargesOf(request: JsonObject, reply: JsonObject = {}, response?: Response): Surcharges {
  const header = (name: string): string | undefined => response?.headers.get(name) ?? undefined
  const headers = {
    serviceTier: header('x-amzn-bedrock-service-tier') ?? header('x-gemini-service-tier'),
    speed: header('x-amzn-bedrock-performanceconfig-latency'),
  }
  const places = [...placesIn(reply), headers, ...placesIn(request)]
  const stated = (read: (place: JsonObject) => Json | undefined): string =>
    (places.map((place) => asString(read(place))).find(Boolean) ?? '').toLowerCase()

  const speed = stated(({ speed, performanceConfig }) => speed ?? asObject(performanceConfig).latency)
  const tier = stated(
    ({ service_tier, serviceTier, trafficType }) =>
      service_tier ?? asObject(serviceTier).type ?? serviceTier ?? trafficType,
  ).replace(/^on_demand_?/, '')
  const geography = stated(({ inference_geo, inferenceGeo }) => inference_geo ?? inferenceGeo)
  const isRegional = !/^(?:|global|not_available)$/.test(geography) || REGIONAL_HOST.test(response?.url ?? '')
  const premiums = [speed, tier].filter((name) => !NO_PREMIUM.test(name)).join('+')
  return { ...(premiums && { tier: premiums }), ...(isRegional && { regional: true }) }
}

/** The cost in dollars that a reply reports, or 0. OpenRouter, Perplexity, xAI, LiteLLM and Vercel report one. */
export function reportedCost(reply: JsonObject, { headers }: Response): number {
  const costs = placesIn(reply).map(({ cost, cost_in_usd_ticks, is_byok, cost_details }) => {
    const charged = Number(asObject(cost).total_cost ?? cost) || asNumber(cost_in_usd_ticks) / 1e10
    // With the user's own key at OpenRouter, `cost` is only the fee on top of the provider's bill.
    return charged + (is_byok ? asNumber(asObject(cost_details).upstream_inference_cost) : 0)
  })
  return Math.max(...costs, Number(headers.get('x-litellm-response-cost')) || 0)
}

/** A usage with zero tokens that names every model and tier that a request may be billed for. */
export function announcedUsage(request: JsonObject): TokenUsage {
  const none = { inputTokens: 0, outputTokens: 0 }
  const advisors = asObjects(request.tools).filter(({ type }) => asString(type).startsWith('advisor_'))
  const otherModels = [...advisors, ...asObjects(request.fallbacks)].flatMap(({ model }) =>
    model ? { ...none, model: asString(model) } : [],
  )
  return { ...none, ...surchargesOf(request), otherModels }
}
