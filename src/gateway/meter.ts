import type { Api, Delta, Frame } from '../providers/api.ts'
import { hasOwnPrice, loadTariff, type Prices } from '../providers/prices.ts'
import { brokeOff, replyReader, type WholeReply } from '../providers/reply-reader.ts'
import { announcedUsage, reportedCost, surchargesOf } from '../providers/surcharges.ts'
import type { DataOf, TokenUsage } from '../trace/events.ts'
import { stopwatch } from '../util/deadline.ts'
import { isTracegateError } from '../util/errors.ts'
import type { JsonObject } from '../util/json.ts'
import type { Cost, Limits } from './limits.ts'

export interface CallContext {
  limits: Pick<Limits, 'admit' | 'settle'>
  prices?: Prices
  signal: AbortSignal
  /** The time until the run's deadline. */
  msLeft?: () => number
}

/** A reply that has been paid for. */
export interface Charged extends WholeReply {
  /** The data for the reply's `model.response` event. */
  response: DataOf<'model.response'>
}

export interface BodyListener {
  onChunk(bytes: Uint8Array): void
  /** The last chunk has come. */
  onLast(): void
}

/** A response whose headers have come. */
export interface Metered {
  response: Response
  /** The frames of a stream that `read` has read so far. */
  frames: Frame[]
  /** Reads a successful response to its end, and counts its cost. Throws if the reply is incomplete. */
  read(listener?: BodyListener): Promise<Charged>
}

interface MeteredCall {
  api: Api
  model: string
  /** The request's body, which may ask for a more expensive tier or a second model. */
  body?: JsonObject
  onDelta?: (delta: Delta) => void
}

/** Sends one request to a model, if the budget allows. */
export async function sendMetered(
  { api, model, body = {}, onDelta }: MeteredCall,
  { limits, prices, signal }: CallContext,
  send: () => Promise<Response>,
): Promise<Metered> {
  const tariff = api.isFree ? () => 0 : await loadTariff(prices)
  signal.throwIfAborted()
  const quote = tariff(model, announcedUsage(body))
  await (typeof quote === 'number' ? limits.admit(model, true) : limits.admit(quote.model, false))
  const elapsed = stopwatch()
  const response = await send().catch(async (error) => {
    // An aborted call counts as broken off, since the model may go on generating.
    if (/^(?:Abort|Timeout)Error$/.test(error?.name)) await limits.settle(undefined)
    throw error
  })
  const reader = replyReader(api, response.headers.get('content-type') ?? '', onDelta)

  async function readWhole(listener?: BodyListener): Promise<WholeReply> {
    try {
      for await (const bytes of response.body ?? []) {
        try {
          reader.feed(bytes)
        } finally {
          listener?.onChunk(bytes)
        }
      }
    } catch (error) {
      throw isTracegateError(error) ? error : Object.assign(brokeOff(error), { cause: error })
    }
    listener?.onLast()
    return reader.end()
  }

  function costOf(
    billed: string,
    served: string | undefined,
    usage: TokenUsage | undefined,
  ): NonNullable<Cost> {
    if (!usage) return { tokens: 0 }
    const tokens = usage.inputTokens + usage.outputTokens
    const asked = tariff(billed, usage)
    // A deployment's name or a gateway's alias may stand for any model, and the reply says which.
    const mayDiffer = served && !usage.otherModels && !hasOwnPrice(billed, usage, prices)
    const asServed = mayDiffer ? tariff(served, usage) : undefined
    if (typeof asked === 'number')
      return { tokens, usd: typeof asServed === 'number' ? Math.max(asked, asServed) : asked }
    return typeof asServed === 'number' && !asked.field
      ? { tokens, usd: asServed }
      : { tokens, unpriced: asked }
  }

  async function read(listener?: BodyListener): Promise<Charged> {
    const whole = await readWhole(listener).catch(async (error) => {
      if (api.isFree) throw error
      const sofar = reader.usage()
      if (sofar?.inputTokens)
        await limits.settle(costOf(model, undefined, { ...sofar, ...surchargesOf(body) }))
      await limits.settle(undefined)
      throw error
    })
    const { stop, stopDetail, model: served } = whole.reply
    const usage = whole.reply.usage && { ...whole.reply.usage, ...surchargesOf(body, whole.body, response) }
    const ms = elapsed()
    // A request for a stored prompt may name no model, and then the reply names it.
    const billed = model || (served ?? '')
    const priced = costOf(billed, served, usage)
    const charged = reportedCost(whole.body, response)
    const cost = charged > (priced.usd ?? 0) ? { tokens: priced.tokens, usd: charged } : priced
    if (!api.isFree) await limits.settle(cost)
    const usd = api.isFree ? 0 : cost.usd
    return { ...whole, response: { model: billed, stop, stopDetail, usage, usd, ms } }
  }
  return { response, frames: reader.frames, read }
}

/** Sends a paid request that reports no tokens and has no price, such as one for speech, if the budget allows. */
export async function sendCounted(
  { limits, signal }: CallContext,
  send: () => Promise<Response>,
): Promise<Response> {
  signal.throwIfAborted()
  await limits.admit('', false)
  const response = await send()
  if (response.ok) await limits.settle({ tokens: 0 })
  return response
}
