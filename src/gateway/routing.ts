import type { Api, Recognized } from '../providers/api.ts'
import { PLACEHOLDER_TOKEN } from '../providers/env.ts'
import { isModelSocket, mayBeOtherCall, otherCallOf } from '../providers/other-calls.ts'
import { apisAt, PROVIDERS, recognizeCall } from '../providers/providers.ts'
import { isTracegateError, TracegateError } from '../util/errors.ts'
import { hostAndPort } from '../util/hosts.ts'
import { isObject, type JsonObject, tryParseJson } from '../util/json.ts'
import { type HttpOptions, isListed, isRefusedOnReplay } from './http-options.ts'
import {
  type OutboundRequest,
  proxyOrigins,
  type RequestHandler,
  refusal,
  shared,
} from './transports/handler.ts'

/** A request that a provider has recognized. */
export interface ModelCall extends Recognized {
  api: Api
  body: JsonObject
}

/** A request that went out, and that no snapshot holds. */
export interface Unrecorded {
  host: string
  /**
   * `recordable`: replay will refuse it unless `http.record` lists it. `unrecordable`: replay will refuse it, and it
   * cannot be recorded. `outside`: a model call outside any run.
   */
  reason: 'unlisted' | 'recordable' | 'unrecordable' | 'outside'
}

/** The parts of routing that differ inside and outside a run. */
export interface Destination {
  http: HttpOptions
  isRun: boolean
  isReplaying: boolean
  /** Answers a model call, or a request that `http.record` lists. */
  answer(request: OutboundRequest, call: ModelCall | undefined): Promise<Response>
  /** Called for any other request that is sent. There is no `reason` if `http.allow` lists it. */
  onLeaving(method: string, url: URL, reason: Unrecorded['reason'] | undefined): void
  /** Called for a request that should be recorded, but whose client cannot be answered. Returns `error` to stop it. */
  onUnanswerable(url: URL, error: TracegateError): Error | undefined
  /** Called for each refusal, since the code that made the request may swallow it. */
  onRefusal(error: TracegateError): void
}

const REMEDIES = {
  'HTTP/2': "For an AWS client, add requestHandler: new NodeHttpHandler(), from '@smithy/node-http-handler'.",
  undici: 'Have the client use the global fetch, or give it a base URL from proxy().',
  'a WebSocket': 'Have the client use HTTP in evals.',
}

/** A request's method and URL, without the query, which may hold credentials. */
export const describeRequest = (method: string, url: URL): string =>
  method === 'CONNECT'
    ? `A connection to ${url.host}${url.pathname}`
    : `${method} ${url.origin}${url.pathname}`

/** Decides whether each request is answered, sent or refused. */
export function routeTo(destination: Destination): RequestHandler {
  const { http } = destination
  const isRecorded = (method: string, url: URL): boolean => method !== 'CONNECT' && isListed(url, http.record)

  function letOut(method: string, url: URL): Error | undefined {
    if (proxyOrigins.has(url.origin)) return undefined
    const isAllowed = isListed(url, http.allow)
    if (method === 'CONNECT' && !isAllowed && isModelSocket(url))
      return unanswerable(method, url, 'a WebSocket')
    const isRefused = isRefusedOnReplay(url, http)
    const isRecordable = destination.isRun && method !== 'CONNECT'
    if (isRefused && destination.isReplaying) {
      const error = refusedError(method, url, isRecordable, http)
      destination.onRefusal(error)
      return error
    }
    const reason = isRefused ? (isRecordable ? 'recordable' : 'unrecordable') : 'unlisted'
    destination.onLeaving(method, url, isAllowed ? undefined : reason)
    if (url.protocol !== 'tcp:') shared.httpHosts.add(hostAndPort(url))
    return undefined
  }

  function unanswerable(method: string, url: URL, client: keyof typeof REMEDIES): Error | undefined {
    const message = `${describeRequest(method, url)} goes through ${client}, where it cannot be recorded, replayed or metered. ${REMEDIES[client]} If it calls no model, list it in http.allow.`
    const error = destination.onUnanswerable(url, new TracegateError('config', message))
    if (!error) shared.httpHosts.add(hostAndPort(url))
    return error
  }

  return {
    letOut,
    wants: (method, url) =>
      !proxyOrigins.has(url.origin) &&
      method !== 'CONNECT' &&
      (apisAt(method, url).length > 0 ||
        mayBeOtherCall(url) ||
        isRecorded(method, url) ||
        asksForPlaceholder(url)),

    async handle(reading) {
      const request = await reading
      const { method, url } = request
      if (asksForPlaceholder(url)) return Response.json(PLACEHOLDER_TOKEN)
      const call = recognize(request)
      if (!call && !otherCallOf(request) && !isRecorded(method, url)) {
        if (request.toStub) return request.toStub()
        const error = letOut(method, url)
        return error ? refusal(error) : request.send(request.signal)
      }
      return destination.answer(request, call).catch((error) => {
        if (!isTracegateError(error) || error === request.signal.reason) throw error
        destination.onRefusal(error)
        return refusal(error)
      })
    },

    letOutUnanswerable(method, url, client) {
      if (proxyOrigins.has(url.origin)) return undefined
      // The body cannot be read, so the path only suggests a model call, and `allow` overrides that.
      const isKept =
        apisAt(method, url).length > 0 ||
        (method === 'POST' && otherCallOf({ method, url, headers: new Headers() })) ||
        isRecorded(method, url)
      return isKept && !isListed(url, http.allow) ? unanswerable(method, url, client) : letOut(method, url)
    },
  }
}

function refusedError(
  method: string,
  url: URL,
  isRecordable: boolean,
  { strict }: HttpOptions,
): TracegateError {
  const why = strict ? 'http.strict is on' : 'a replay sends nothing to another machine'
  const record = isRecordable
    ? `To replay it, add http: { record: ['${url.hostname}'] } and record again with -u. `
    : method === 'CONNECT'
      ? "If a tool of the built-in loop makes it, give that tool onReplay: 'recorded'. "
      : 'It was made outside any run. Move it into "setup" to record it. '
  return new TracegateError(
    'config',
    `${describeRequest(method, url)} was refused: it is not recorded, and ${why}. ${record}To send it on every run, add http: { allow: ['${url.hostname}'] } to the plugin.`,
  )
}

function recognize({ method, url, headers, body: bytes }: OutboundRequest): ModelCall | undefined {
  const body = apisAt(method, url).length ? tryParseJson(bytes.toString()) : undefined
  if (!isObject(body)) return undefined
  const call = recognizeCall(method, { url, headers, body })
  return call && { ...call, body }
}

const asksForPlaceholder = ({ href }: URL): boolean => PROVIDERS.some(({ tokenURL }) => tokenURL === href)
