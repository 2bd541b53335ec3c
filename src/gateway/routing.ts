import type { Api, Recognized } from '../providers/api.ts'
import { apisAt, PROVIDERS, recognizeCall } from '../providers/providers.ts'
import { isTracegateError, TracegateError } from '../util/errors.ts'
import { isObject, type JsonObject, tryParseJson } from '../util/json.ts'
import { type HttpOptions, isListed } from './http-options.ts'
import { type OutboundRequest, type RequestHandler, refusal } from './transports/handler.ts'

/** A request that a provider has recognized. */
export interface ModelCall extends Recognized {
  api: Api
  body: JsonObject
}

/** A request that went out, and that no snapshot holds. */
export interface Unrecorded {
  host: string
  /** `outside`: a model call outside any run. `format 1`: a request that a snapshot in format 1 could not record. */
  reason: 'unlisted' | 'outside' | 'format 1'
}

/** What differs between the requests of a run and those of no run. */
export interface Destination {
  http: HttpOptions
  isRun: boolean
  isReplaying: boolean
  /** Answers a model call, or a request that `http.record` lists. */
  answer(request: OutboundRequest, call: ModelCall | undefined): Promise<Response>
  /** Called for any other request that is sent. */
  onLeaving(method: string, url: URL, isAllowed: boolean): void
  /** Called for a request that should be recorded, but whose client cannot be answered. Returns `error` to stop it. */
  onUnanswerable(url: URL, error: TracegateError, canBeStopped: boolean): Error | undefined
  /** Called for each refusal, since the code that made the request may swallow it. */
  onRefusal(error: TracegateError): void
}

const REMEDIES = {
  'HTTP/2': "For an AWS client, add requestHandler: new NodeHttpHandler(), from '@smithy/node-http-handler'.",
  undici: 'Have the client use the global fetch, or give it a base URL from proxy().',
}

/** The origins of this process's open proxies. A request to one is routed only when the proxy receives it. */
export const proxyOrigins = new Set<string>()

/** A request's method and place, without the query, which may hold credentials. */
export const describeRequest = (method: string, url: URL): string => `${method} ${url.origin}${url.pathname}`

/** The one decision of what becomes of a request. */
export function routeTo(destination: Destination): RequestHandler {
  const { http } = destination
  const isRecorded = (method: string, url: URL): boolean => method !== 'CONNECT' && isListed(url, http.record)

  function letOut(method: string, url: URL): Error | undefined {
    if (proxyOrigins.has(url.origin)) return undefined
    const isAllowed = isListed(url, http.allow)
    if (isAllowed || !http.strict || !destination.isReplaying)
      return void destination.onLeaving(method, url, isAllowed)
    const error = new TracegateError(
      'config',
      `${describeRequest(method, url)} was refused: it is not recorded, and http.strict is on. ${destination.isRun ? `Add '${url.hostname}' to http.record and record again with -u` : 'It belongs to no run, so move it into "setup" to record it'}, or add '${url.hostname}' to http.allow to send it on every run.`,
    )
    destination.onRefusal(error)
    return error
  }

  return {
    letOut,
    wants: (method, url) =>
      !proxyOrigins.has(url.origin) &&
      (apisAt(method, url).length > 0 || isRecorded(method, url) || standInAnswer(url) !== undefined),

    async handle(reading) {
      const request = await reading
      const { method, url } = request
      const standIn = standInAnswer(url)
      if (standIn) return Response.json(standIn)
      const call = recognize(request)
      if (!call && !isRecorded(method, url)) {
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
      const isKept = apisAt(method, url).length > 0 || isRecorded(method, url)
      if (!isKept || isListed(url, http.allow)) return letOut(method, url)
      const message = `${describeRequest(method, url)} goes through ${client}, where it cannot be recorded, replayed or metered. ${REMEDIES[client]} If it calls no model, list it in http.allow.`
      return destination.onUnanswerable(url, new TracegateError('config', message), client === 'HTTP/2')
    },
  }
}

function recognize({ method, url, headers, body: bytes }: OutboundRequest): ModelCall | undefined {
  const body = apisAt(method, url).length ? tryParseJson(bytes.toString()) : undefined
  if (!isObject(body)) return undefined
  const call = recognizeCall(method, { url, headers, body })
  return call && { ...call, body }
}

function standInAnswer(url: URL): JsonObject | undefined {
  return PROVIDERS.map((provider) => provider.answerStandIn?.(url)).find(Boolean)
}
