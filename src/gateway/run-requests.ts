import type { TracegateError } from '../util/errors.ts'
import type { CheckAnswerer, Prepared, RunContext, Work } from './answerer.ts'
import { type Caller, isCheck } from './caller.ts'
import { credentialsOf, isGrant, isTokenExchange } from './credentials.ts'
import { storedHttpRequest } from './http-requests.ts'
import { withFileDigests } from './inline-files.ts'
import { checkIsOwnCall } from './misplaced-calls.ts'
import type { Recording } from './record/recording.ts'
import { bodyOf, storedModelCall } from './requests.ts'
import { type ModelCall, routeTo } from './routing.ts'
import { type OutboundRequest, type RequestHandler, refusal } from './transports/handler.ts'

interface RunRequestsOptions extends RunContext {
  recording: Recording
  answerers: Record<'run' | 'check', CheckAnswerer>
}

const TOO_LATE =
  'This request began after its agent had answered, so it was not sent. Await background work, such as a title or a summary, before "agent" returns, or turn it off in evals.'

/** The requests that the user's own code makes during one run. */
export class RunRequests {
  /** The last request that was sent without being recorded. */
  lastUnrecorded: { method: string; url: URL } | undefined
  /** Who may make requests now. Once the run has ended, only `assert` and scorers may. */
  stage: 'run' | 'check' | 'closed' = 'run'
  readonly #options: RunRequestsOptions
  #refusal: TracegateError | undefined

  constructor(options: RunRequestsOptions) {
    this.#options = options
  }

  handlerFor(
    caller: Caller,
    work: Work = { hasReturned: false, returned: this.#options.closed },
  ): RequestHandler {
    const { log, http, run, pending, onUnrecorded } = this.#options
    const handler = routeTo({
      http,
      isRun: true,
      isReplaying: Boolean(log.playback),
      answer: (request, call) => this.#answer(caller, work, request, call),
      onRefusal: (error) => {
        this.#refusal ??= error
        // Calls already in flight have been counted against the budget, so they may finish before the run fails.
        if (error.code === 'budget') pending.current().then(() => run.fail(error))
        else run.fail(error)
      },
      onLeaving: (method, url, reason) => {
        this.lastUnrecorded = { method, url }
        if (reason) onUnrecorded?.({ host: url.host, reason: caller.isNotReplayed ? 'unlisted' : reason })
      },
      onUnanswerable: (_url, error) => {
        run.fail(error)
        return error
      },
    })
    return {
      ...handler,
      handle: (request) => pending.add(handler.handle(request)),
      isStale: () => this.#refusal?.code === 'stale',
    }
  }

  /** Throws if a request was refused or a model call never succeeded, even if the caller caught the error. */
  checkNoneFailed(): void {
    if (this.#refusal) throw this.#refusal
    this.#options.recording.exchanges?.failures.throwIfAny()
  }

  async #answer(
    caller: Caller,
    work: Work,
    request: OutboundRequest,
    given: ModelCall | undefined,
  ): Promise<Response> {
    const { run, recording, answerers } = this.#options
    if (recording.exchanges) await recording.exchanges.catchUp()
    if (given && caller.role) checkIsOwnCall(run, given)
    const stage = isCheck(caller.name) ? 'check' : 'run'
    if (stage !== this.stage) return refusal(new Error(TOO_LATE))
    const refused = given?.api.conversation && caller.refuses?.()
    if (refused) return refusal(refused)
    return answerers[stage].request({ ...this.#prepare(caller, request, given), work })
  }

  #prepare(caller: Caller, request: OutboundRequest, given: ModelCall | undefined): Omit<Prepared, 'work'> {
    const { redactor, playback } = this.#options.log
    const { url, headers } = request
    const format = given?.api.conversation
    const changed = format && caller.rewrite?.(format, given.body)
    const sent = changed ?? given?.body
    const call = given && sent && { ...given, body: given.api.normalize?.(sent) ?? sent }
    const body = call ? undefined : bodyOf(request)
    const isMadeUp = (value: string): boolean => redactor.recognizer.isMadeUp(value)
    const parts = { method: request.method, url, headers, body, isMadeUp }
    for (const credential of credentialsOf(parts)) redactor.addKey(credential)
    return {
      caller,
      request,
      call,
      changedBody: changed && JSON.stringify(changed),
      stored: call
        ? redactor.value(withFileDigests(storedModelCall(call), playback?.events))
        : redactor.value(withFileDigests(storedHttpRequest(parts), playback?.events), true),
      isTokenExchange: !call && isTokenExchange({ url, body }),
      isGrant: !call && isGrant({ url, body }),
    }
  }
}
