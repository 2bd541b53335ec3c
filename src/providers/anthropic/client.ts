import Anthropic, { type APIError, type ClientOptions } from '@anthropic-ai/sdk'
import { messageOf, TracegateError } from '../../util/errors.ts'
import type { Post } from '../dialect.ts'
import { parseHeaders, type ResolvedModel } from '../model.ts'

/** Clients are reused, because each one caches its login token. */
const clients = new Map<string, Anthropic>()

/** Calls Messages through Anthropic's SDK. It returns the raw response, which `replyReader` reads. */
export function connect(model: ResolvedModel, network: RequestInit): Post {
  const fetchOptions = network as ClientOptions['fetchOptions']
  const key = `${model.baseURL} ${model.apiKey}`
  const client = clients.get(key) ?? newClient(model, fetchOptions)
  clients.set(key, client)

  return async ({ body, headers }, signal) => {
    try {
      // The SDK leaves a listener on the signal of a reply that it does not read, so each call gets its own.
      const options = {
        headers: { ...model.headers, ...headers },
        fetchOptions,
        signal: AbortSignal.any([signal]),
      }
      return await client.messages.create(body as never, options).asResponse()
    } catch (error) {
      signal.throwIfAborted()
      if (!(error instanceof Anthropic.APIError))
        throw new TracegateError('config', `Could not sign in to call "${model.id}": ${messageOf(error)}`)
      if (error.status) return responseOf(error)
      throw error.cause ?? error
    }
  }
}

function newClient(
  { baseURL, apiKey }: ResolvedModel,
  fetchOptions: ClientOptions['fetchOptions'],
): Anthropic {
  const url = baseURL ? new URL(baseURL) : undefined
  // The SDK would send these to any host, so they are unset. `model.headers` adds them back for trusted hosts.
  const withheld = Object.keys(parseHeaders(process.env.ANTHROPIC_CUSTOM_HEADERS))
  return new Anthropic({
    baseURL: url ? url.origin + url.pathname.replace(/(?:\/v1(?:\/messages)?)?\/?$/, '') : null,
    defaultQuery: url && Object.fromEntries(url.searchParams),
    apiKey: apiKey ?? null,
    authToken: null,
    defaultHeaders: {
      ...Object.fromEntries(withheld.map((name) => [name, undefined])),
      'anthropic-dangerous-direct-browser-access': null,
    },
    // The SDK mistakes jsdom for a browser.
    dangerouslyAllowBrowser: true,
    // The caller handles retries and timeouts, because it knows the budget and the deadline.
    maxRetries: 0,
    timeout: 2 ** 31 - 1,
    fetch: (...args) => fetch(...args),
    fetchOptions,
    openTelemetry: false,
    logLevel: 'off',
  })
}

function responseOf({ status, headers, error, message }: APIError): Response {
  return new Response(error ? JSON.stringify(error) : message.replace(/^\d+ /, ''), { status, headers })
}
