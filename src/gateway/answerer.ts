import type { Delta } from '../providers/api.ts'
import type { StoredRequest } from '../snapshot/exchanges.ts'
import type { DataOf } from '../trace/events.ts'
import type { Caller } from './caller.ts'
import type { ModelReply } from './client.ts'
import type { CallContext } from './meter.ts'
import type { ModelCall } from './routing.ts'
import type { OutboundRequest } from './transports/handler.ts'

/** How one of tracegate's own callers reaches its model. It is called only if no recording has the answer. */
export type Send<Result> = (context: CallContext, onDelta?: (delta: Delta) => void) => Promise<Result>

export type Asked = Pick<DataOf<'judge'>, 'question' | 'settings'>
export type Verdict = Omit<DataOf<'judge'>, keyof Asked>

/** One invocation of the user's code. A response that arrived after it returned also waits for its return on replay. */
export interface Work {
  hasReturned: boolean
  returned: Promise<unknown>
}

/** A request of the user's own code, ready to be replayed or recorded. */
export interface Prepared {
  caller: Caller
  work: Work
  request: OutboundRequest
  call: ModelCall | undefined
  /** To be sent in place of the client's. */
  changedBody?: string
  stored: StoredRequest
  /** A client may keep a token from one test to the next, so a run need not ask for one again. */
  isTokenExchange: boolean
  isGrant: boolean
}

/** Answers a run's calls: from its snapshot, from the model, or from old snapshots first and then the model. */
export interface Answerer {
  clock(): DataOf<'clock'>
  /** The built-in loop's next reply. */
  reply(send: Send<ModelReply>): Promise<ModelReply>
  /** What the simulated user says to the agent's `answer`. */
  userTurn(answer: string, send: Send<DataOf<'user.simulated'>>): Promise<DataOf<'user.simulated'>>
  /** Whether `verdict` would do without the judge. */
  hasVerdict(asked: Asked): boolean
  verdict(asked: Asked, send: Send<Verdict>): Promise<DataOf<'judge'>>
  request(prepared: Prepared): Promise<Response>
}

/** The calls of the judge, the scorers and `assert`. They follow the run, so they can be recorded without it. */
export type CheckAnswerer = Pick<Answerer, 'hasVerdict' | 'verdict' | 'request'>

/** Tries `first`, and turns to `second` where `first` throws an error that `isMiss` accepts. */
export function firstOrElse(
  first: CheckAnswerer,
  second: CheckAnswerer,
  isMiss: (error: unknown) => boolean,
): CheckAnswerer {
  function answer<T>(ask: (side: CheckAnswerer) => T): T {
    try {
      return ask(first)
    } catch (error) {
      if (isMiss(error)) return ask(second)
      throw error
    }
  }
  return {
    hasVerdict: (asked) => answer((side) => side.hasVerdict(asked)),
    verdict: (asked, send) => answer((side) => side.verdict(asked, send)),
    request: (prepared) => answer((side) => side.request(prepared)),
  }
}
