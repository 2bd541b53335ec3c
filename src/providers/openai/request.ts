// Code shared by tracegate's own calls to Chat Completions and Responses.
import type { Attachment } from '../api.ts'
import type { Dialect, MayTry, ModelRequest } from '../dialect.ts'
import type { ResolvedModel } from '../model.ts'

export const DEFAULT_BASE_URL = 'https://api.openai.com/v1'
const LONGEST_TOOL_NAME = 64

/** Keeps the base URL's query, as Azure's `?api-version=`, and does not repeat a path that it already ends with. */
export function connectTo(path: string): Dialect['connect'] {
  return async ({ baseURL = DEFAULT_BASE_URL, apiKey = '', headers: given }, network) => {
    const url = new URL(baseURL)
    const base = url.pathname.replace(/\/$/, '')
    url.pathname = base.endsWith(path) ? base : base + path
    const isAzure = url.searchParams.has('api-version') || url.hostname.endsWith('.azure.com')
    const headers = {
      accept: 'application/json',
      'content-type': 'application/json',
      authorization: `Bearer ${apiKey}`,
      // Azure reads an API key from `api-key`, and an Entra token (a JWT) from `authorization`.
      ...(isAzure && !apiKey.startsWith('eyJ') && { 'api-key': apiKey }),
      ...given,
    }
    return ({ body }, signal) =>
      fetch(url.href, { ...network, method: 'POST', headers, body: JSON.stringify(body), signal })
  }
}

export const dataURL = ({ mediaType, data }: Attachment): string => `data:${mediaType};base64,${data}`

/** Advice to shorten a tool's name, only if the error is about a name: compatible servers take longer ones. */
export function longNameFix(detail: string, { tools }: ModelRequest): string | undefined {
  const long = tools.find(({ name }) => name.length > LONGEST_TOOL_NAME)
  return long && /name/i.test(detail)
    ? `Rename the tool "${long.name}": OpenAI takes names of up to ${LONGEST_TOOL_NAME} characters.`
    : undefined
}

/** Models that need explicit cache breakpoints. Earlier models cache automatically. */
const HAS_BREAKPOINTS = /^gpt-(?:5\.(?:[6-9]|\d\d)|[6-9])/

/** The fields that cache a request's `shared` text. The rest is sent only once, so it is not worth caching. */
export function cachingFor({ id, params = {} }: ResolvedModel, { shared }: ModelRequest, mayTry: MayTry) {
  const asks =
    shared &&
    HAS_BREAKPOINTS.test(id) &&
    !('prompt_cache_options' in params) &&
    mayTry('caching', /prompt_cache/)
  const explicit = { mode: 'explicit' }
  return asks
    ? { mark: { prompt_cache_breakpoint: explicit }, options: explicit }
    : { mark: false as const, options: undefined }
}
