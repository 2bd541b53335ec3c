import type { Api, Delta, Frame } from '../providers/api.ts'
import { type Prices, tariffOf } from '../providers/prices.ts'
import { brokeOff, replyReader, type WholeReply } from '../providers/reply-reader.ts'
import type { DataOf } from '../trace/events.ts'
import { stopwatch } from '../util/deadline.ts'
import { isTracegateError } from '../util/errors.ts'
import type { Limits } from './limits.ts'

export interface CallContext {
  limits: Limits
  prices?: Prices
  signal: AbortSignal
  /** The time until the run's deadline. */
  msLeft?: () => number
}

/** A reply that has been paid for. */
export interface Charged extends WholeReply {
  /** The data of its `model.response` event. */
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
  /** Reads a successful response to its end, and charges it. Anything short of a whole reply is an error. */
  read(listener?: BodyListener): Promise<Charged>
}

/** Sends one request to a model, if the budget allows. Every call that is paid for passes here. */
export async function sendMetered(
  { api, model, onDelta }: { api: Api; model: string; onDelta?: (delta: Delta) => void },
  { limits, prices, signal }: CallContext,
  send: () => Promise<Response>,
): Promise<Metered> {
  const tariff = api.isFree ? () => 0 : await tariffOf(model, prices)
  signal.throwIfAborted()
  await limits.admit(model, tariff !== undefined)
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

  async function read(listener?: BodyListener): Promise<Charged> {
    const whole = await readWhole(listener).catch(async (error) => {
      if (!api.isFree) await limits.settle(undefined)
      throw error
    })
    const { stop, stopDetail, usage } = whole.reply
    const ms = elapsed()
    // A request for a stored prompt may name no model, and then the reply names it.
    const billed = model || (whole.reply.model ?? '')
    const price = model ? tariff : await tariffOf(billed, prices)
    const usd = api.isFree ? 0 : usage && price?.(usage)
    if (!api.isFree)
      await limits.settle({ tokens: (usage?.inputTokens ?? 0) + (usage?.outputTokens ?? 0), usd })
    return { ...whole, response: { model: billed, stop, stopDetail, usage, usd, ms } }
  }
  return { response, frames: reader.frames, read }
}
