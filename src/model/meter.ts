import type { DataOf } from '../trace/events.ts'
import type { Limits } from './limits.ts'
import { type Prices, tariffOf } from './prices.ts'
import type { Reply } from './wire/format.ts'

/** Charges the calls to one model to the run's budget. */
export interface Meter {
  /** Call before each request. */
  admit(): Promise<void>
  /** Call with each reply. Returns the data of its `model.response` event. */
  charge(reply: Reply, ms: number): DataOf<'model.response'>
}

export async function meterFor(model: string, limits: Limits, prices: Prices | undefined): Promise<Meter> {
  const tariff = await tariffOf(model, prices)
  return {
    admit: () => limits.admit(model, tariff !== undefined),
    charge({ stop, stopDetail, usage }, ms) {
      const usd = usage && tariff?.(usage)
      limits.settle((usage?.inputTokens ?? 0) + (usage?.outputTokens ?? 0), usd)
      return { model, stop, stopDetail, usage, usd, ms }
    },
  }
}
