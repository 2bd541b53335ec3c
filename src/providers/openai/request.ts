// What tracegate's own calls to Chat Completions and to Responses share.
import type { Attachment } from '../api.ts'
import { type Endpoint, endpointURL, type HttpRequest, type ModelRequest } from '../dialect.ts'

export const DEFAULT_BASE_URL = 'https://api.openai.com/v1'
const LONGEST_TOOL_NAME = 64

/** The URL and headers, from the same variables as OpenAI's SDK reads. */
export function addressOf({ baseURL, apiKey }: Endpoint, path: string): Omit<HttpRequest, 'body'> {
  const { OPENAI_ORG_ID, OPENAI_PROJECT_ID, OPENAI_CUSTOM_HEADERS = '' } = process.env
  const headers = new Headers({ accept: 'application/json', authorization: `Bearer ${apiKey}` })
  const { hostname, searchParams } = new URL(baseURL)
  const isAzure = searchParams.has('api-version') || hostname.endsWith('.azure.com')
  // Azure reads a key from a header of its own, and an Entra token, which is a JWT, from the usual one.
  if (isAzure && !apiKey.startsWith('eyJ')) headers.set('api-key', apiKey)
  if (OPENAI_ORG_ID?.trim()) headers.set('openai-organization', OPENAI_ORG_ID)
  if (OPENAI_PROJECT_ID?.trim()) headers.set('openai-project', OPENAI_PROJECT_ID)
  for (const line of OPENAI_CUSTOM_HEADERS.split('\n')) {
    const colon = line.indexOf(':')
    if (colon > 0) headers.set(line.slice(0, colon).trim(), line.slice(colon + 1))
  }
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
