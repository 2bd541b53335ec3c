import type { Reply } from '../../providers/api.ts'
import { PLACEHOLDER_TOKEN } from '../../providers/env.ts'
import type { Mode } from '../../snapshot/mode.ts'
import { isTracegateError } from '../../util/errors.ts'
import type { Answerer, CheckAnswerer, RunContext } from '../answerer.ts'
import { isCheck } from '../caller.ts'
import { replayedResponse } from '../responses.ts'
import type { Playback } from './playback.ts'
import type { RecordedExchange } from './recorded-exchanges.ts'

/** Answers every call from the snapshot. A missing answer throws synchronously, which `replayOrRecord` relies on. */
export function replaying({ log, mode, pending, closed }: RunContext, playback: Playback): Answerer {
  let turns = 0
  return {
    clock: () => playback.clock(),
    reply: () => Promise.resolve(playback.reply()),
    userTurn: () => Promise.resolve(playback.simulatedUser(turns++)),
    hasVerdict: (asked) => Boolean(playback.verdict(asked)),

    verdict(asked) {
      const event = playback.verdict(asked)
      log.keepCheck(event)
      return Promise.resolve(event.data)
    },

    request({ caller, request, call, work, stored, isGrant }) {
      let exchange: RecordedExchange
      try {
        exchange = playback.exchanges.take(caller, stored)
      } catch (error) {
        // The recording has no OAuth grant if another test had already fetched the token.
        const mayRecord = isCheck(caller.name) && mode !== 'replay'
        if (isGrant && !mayRecord && isTracegateError(error))
          return Promise.resolve(Response.json(PLACEHOLDER_TOKEN))
        throw error
      }
      const due = playback.exchanges.order.dueTimesOf(exchange, request, work.returned)
      if (call) pending.add(due.end)
      if (isCheck(caller.name)) log.keepCheck(exchange.event)
      const onReply = (reply: Reply): unknown =>
        call?.api.conversation && caller.onReply?.(reply, exchange.position)
      return replayedResponse({ exchange, request, call, playback, due, closed, onReply })
    },
  }
}

/** Replays a check's call, or records it if it is missing or stale and `mode` allows that. */
export function replayOrRecord(replay: CheckAnswerer, record: CheckAnswerer, mode: Mode): CheckAnswerer {
  function answer<T>(ask: (side: CheckAnswerer) => T): T {
    try {
      return ask(replay)
    } catch (error) {
      if (mode !== 'replay' && isTracegateError(error, 'missing')) return ask(record)
      if (mode === 'update' && isTracegateError(error, 'stale')) return ask(record)
      throw error
    }
  }
  return {
    hasVerdict: (asked) => answer((side) => side.hasVerdict(asked)),
    verdict: (asked, send) => answer((side) => side.verdict(asked, send)),
    request: (prepared) => answer((side) => side.request(prepared)),
  }
}
