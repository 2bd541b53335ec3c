import { asObjects, asString, type JsonObject } from '../../util/json.ts'
import type { JsonRequest } from '../api.ts'

const PORT = '11434'
const SETTINGS = [
  'stream',
  'options',
  'format',
  'think',
  'keep_alive',
  'logprobs',
  'top_logprobs',
  'tools',
  'truncate',
]
const INPUTS = [
  'model',
  'messages',
  'prompt',
  'input',
  'system',
  'suffix',
  'template',
  'context',
  'raw',
  'images',
  'dimensions',
]

/** Many apps have their own /api/chat, so the address, the client or the body must also point to Ollama. */
export function isForOllama({ url, headers, body }: JsonRequest): boolean {
  if (!asString(body.model)) return false
  const isAddress = url.port === PORT || url.hostname.includes('ollama') || isConfiguredHost(url)
  return isAddress || /ollama/i.test(headers.get('user-agent') ?? '') || hasOllamaBody(body)
}

function isConfiguredHost(url: URL): boolean {
  return process.env.OLLAMA_HOST?.replace(/^https?:\/\//, '').split('/')[0] === url.host
}

/** Whether all fields are Ollama's, with a setting or a tagged model. A chat UI's messages have `parts` or `id`. */
function hasOllamaBody(body: JsonObject): boolean {
  const names = Object.keys(body)
  return (
    names.every((name) => SETTINGS.includes(name) || INPUTS.includes(name)) &&
    asObjects(body.messages).every((message) => !('parts' in message || 'id' in message)) &&
    (names.some((name) => SETTINGS.includes(name)) || /^[^/]+:/.test(asString(body.model)))
  )
}

/** How long the model stays loaded never changes what it says. */
export const withoutKeepAlive = ({ keep_alive, ...body }: JsonObject): JsonObject => body
