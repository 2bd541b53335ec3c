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

/** How one of tracegate's own callers reaches its model. It is called only if no recording has the answer. */
export type Send<Result> = (context: CallContext, onDelta?: (delta: Delta) => void) => Promise<Result>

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

/** What the parts of one run's gateway share. */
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
  /** Whether `verdict` would do without the judge. */
  hasVerdict(asked: Asked): boolean
  verdict(asked: Asked, send: Send<Verdict>): Promise<DataOf<'judge'>>
  request(prepared: Prepared): Promise<Response>
}

/** The calls of the judge, the scorers and `assert`. They follow the run, so they can be recorded without it. */
export type CheckAnswerer = Pick<Answerer, 'hasVerdict' | 'verdict' | 'request'>
