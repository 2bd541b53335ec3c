import type { Delta } from '../providers/api.ts'
import type { StoredRequest } from '../snapshot/exchanges.ts'
import type { Mode } from '../snapshot/mode.ts'
import type { DataOf } from '../trace/events.ts'
import type { Caller } from './caller.ts'
import type { ModelReply } from './client.ts'
import type { HttpOptions } from './http-options.ts'
import type { CallContext } from './meter.ts'
import type { OpenRun } from './misplaced-calls.ts'
import type { PendingRequests } from './pending.ts'
import type { Asked } from './replay/playback.ts'
import type { ModelCall, Unrecorded } from './routing.ts'
import type { SnapshotLog } from './snapshot-log.ts'
import type { OutboundRequest } from './transports/handler.ts'

/** Calls the model for the built-in loop, judge or simulated user. Not called if a recording has the answer. */
export type Send<Result> = (context: CallContext, onDelta?: (delta: Delta) => void) => Promise<Result>

export type Verdict = Omit<DataOf<'judge'>, keyof Asked>

/** One call of the user's code. If a response came after that call returned, replay keeps that order. */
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
  /** A body to send instead of the client's. */
  changedBody?: string
  stored: StoredRequest
  /** Clients cache tokens between tests, so replay tolerates a missing token request. */
  isTokenExchange: boolean
  isGrant: boolean
}

/** State shared by the parts of one run's gateway. */
export interface RunContext {
  log: SnapshotLog
  run: OpenRun
  mode: Mode
  http: HttpOptions
  pending: PendingRequests
  /** Resolves when the gateway has closed. */
  closed: Promise<unknown>
  /** Whether streamed pieces of a reply reach `onEvent`. A secret can span pieces, so they cannot be redacted. */
  showsDeltas: boolean
  callContext(): CallContext
  onUnrecorded?(request: Unrecorded): void
}

/** Answers a run's calls: from its snapshot, from the model, or from old snapshots first and then the model. */
export interface Answerer {
  clock(): DataOf<'clock'>
  /** The built-in loop's next reply. */
  reply(send: Send<ModelReply>): Promise<ModelReply>
  /** What the simulated user says to the agent's `answer`. */
  userTurn(answer: string, send: Send<DataOf<'user.simulated'>>): Promise<DataOf<'user.simulated'>>
  /** Whether `verdict` can answer without calling the judge. */
  hasVerdict(asked: Asked): boolean
  verdict(asked: Asked, send: Send<Verdict>): Promise<DataOf<'judge'>>
  request(prepared: Prepared): Promise<Response>
}

/** Answers the judge, the scorers and `assert`. Their calls come after the run, so they can be recorded alone. */
export type CheckAnswerer = Pick<Answerer, 'hasVerdict' | 'verdict' | 'request'>
