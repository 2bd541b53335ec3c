import type { Prices } from '../providers/prices.ts'
import { TracegateError } from '../util/errors.ts'
import { type HttpOptions, isListed } from './http-options.ts'
import type { Limits } from './limits.ts'
import { PendingRequests } from './pending.ts'
import { relayUnrecorded } from './relay.ts'
import { describeRequest, routeTo, type Unrecorded } from './routing.ts'
import { shared } from './transports/handler.ts'

export interface OutsideOptions {
  http?: HttpOptions
  limits: Limits
  prices?: Prices
  /** In CI, and with `TRACEGATE_MODE=replay`. */
  refusesModelCalls: boolean
  onUnrecorded(request: Unrecorded): void
}

/**
 * Handles requests made outside any run, such as in a hook. The returned function waits for them, then throws the first
 * refusal, since the caller may have swallowed it.
 */
export function handleOutsideRuns(options: OutsideOptions): () => Promise<void> {
  const { http = {}, limits, prices, refusesModelCalls, onUnrecorded } = options
  const pending = new PendingRequests()
  const context = { limits, prices, signal: new AbortController().signal }
  let refused: TracegateError | undefined
  const refuse = (error: TracegateError): TracegateError => {
    refused ??= error
    return error
  }

  const handler = routeTo({
    http: { ...http, record: [] },
    isRun: false,
    isReplaying: refusesModelCalls,
    async answer(request, call) {
      const { method, url } = request
      if (refusesModelCalls && !isListed(url, http.allow))
        throw outsideError(describeRequest(method, url), `add '${url.hostname}' to the plugin's http.allow`)
      onUnrecorded({ host: url.host, reason: 'outside' })
      return relayUnrecorded(request, call, context, pending)
    },
    onLeaving: (_method, { host }, reason) => reason && onUnrecorded({ host, reason }),
    onUnanswerable: ({ host }, error) =>
      refusesModelCalls ? refuse(error) : void onUnrecorded({ host, reason: 'unrecordable' }),
    onRefusal: refuse,
  })

  shared.outside = {
    handler,
    limits: {
      settle: (cost) => limits.settle(cost),
      async admit(model, priced) {
        if (!refusesModelCalls) return limits.admit(model, priced)
        throw refuse(outsideError(`"${model}", through tracegate/core`, 'move it out of the eval files'))
      },
    },
  }
  return async () => {
    await pending.drain()
    if (refused) throw refused
  }
}

/** For a run with no snapshot: its own limits, plus the budget of the Vitest run around it, if there is one. */
export function withinOuterLimits(own: Limits): Limits {
  const outer = shared.outside?.limits
  if (!outer) return own
  return {
    enter: () => own.enter(),
    halt: (reason) => own.halt(reason),
    admit: (model, priced) => own.admit(model, priced).then(() => outer.admit(model, priced)),
    async settle(cost) {
      await Promise.all([own.settle(cost), outer.settle(cost)])
    },
  }
}

function outsideError(what: string, wayOut: string): TracegateError {
  return new TracegateError(
    'config',
    `A model was called outside any run (${what}), where nothing is recorded, and this run only replays. Move the call into "setup", "agent", a tool or a scorer, or ${wayOut} to pay for it on every run. If a run made the call through a shared queue or server, wrap the callback in AsyncResource.bind.`,
  )
}
