// What tracegate's own calls to Chat Completions and to Responses share.
import type { Attachment } from '../api.ts'
import {
  type Endpoint,
  endpointURL,
  type HttpRequest,
  headersWith,
  headerVariables,
  type MayTry,
  type ModelRequest,
} from '../dialect.ts'

export const DEFAULT_BASE_URL = 'https://api.openai.com/v1'
const LONGEST_TOOL_NAME = 64

/** The URL and headers, from the same variables as OpenAI's SDK reads. */
export function addressOf(model: Endpoint, path: string): Omit<HttpRequest, 'body'> {
  const { baseURL, apiKey } = model
  const env = headerVariables(model)
  const { hostname, searchParams } = new URL(baseURL)
  const isAzure = searchParams.has('api-version') || hostname.endsWith('.azure.com')
  const headers = headersWith(env.OPENAI_CUSTOM_HEADERS, {
    authorization: `Bearer ${apiKey}`,
    // Azure reads a key from a header of its own, and an Entra token, which is a JWT, from the usual one.
    'api-key': isAzure && !apiKey.startsWith('eyJ') ? apiKey : undefined,
    'openai-organization': env.OPENAI_ORG_ID,
    'openai-project': env.OPENAI_PROJECT_ID,
  })
  return { url: endpointURL(baseURL, path), headers }
}

export const dataURL = ({ mediaType, data }: Attachment): string => `data:${mediaType};base64,${data}`

/** Advice to shorten a tool's name, only if the error is about a name: compatible servers take longer ones. */
export function longNameFix(detail: string, { tools }: ModelRequest): string | undefined {
  const long = tools.find(({ name }) => name.length > LONGEST_TOOL_NAME)
  return long && /name/i.test(detail)
    ? `Rename the tool "${long.name}": OpenAI takes names of up to ${LONGEST_TOOL_NAME} characters.`
    : undefined
}

/** Earlier models cache any prefix unasked. */
const HAS_BREAKPOINTS = /^gpt-(?:5\.(?:[6-9]|\d\d)|[6-9])/

/** The fields that have the shared start of a request cached. The rest is sent once, so it is not worth a write. */
export function cachingFor({ id, params = {} }: Endpoint, { shared }: ModelRequest, mayTry: MayTry) {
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
