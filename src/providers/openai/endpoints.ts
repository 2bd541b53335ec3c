// The endpoints that have no conversation, and so do not become steps.

import { asString, isObject, type JsonObject } from '../../util/json.ts'
import type { Api } from '../api.ts'
import { plainReply } from '../replies.ts'
import { forModelHaving } from './recognize.ts'
import { readOpenAIUsage } from './usage.ts'

function replyHaving(field: string): Api['readReply'] {
  return (body) => {
    const usage = isObject(body.usage) ? readOpenAIUsage(body.usage) : undefined
    return field in body ? { ...plainReply(), model: asString(body.model) || undefined, usage } : undefined
  }
}

/** Moderation endpoints that charge, as Mistral's does. OpenAI's own is free. */
const compatibleModerations: Api = {
  name: 'openai-compatible-moderations',
  path: /\/moderations$/,
  recognize: forModelHaving('input'),
  readReply: replyHaving('results'),
}

export const endpoints: Api[] = [
  // Also Azure's, Mistral's, Voyage's, and those of compatible servers.
  {
    name: 'openai-embeddings',
    path: /\/(?:multimodal|contextualized)?embeddings$/,
    recognize: forModelHaving('input', 'inputs'),
    readReply: replyHaving('data'),
  },
  {
    name: 'openai-input-tokens',
    path: /\/responses\/input_tokens$/,
    isFree: true,
    recognize: forModelHaving('model', 'input', 'conversation', 'previous_response_id'),
    readReply: replyHaving('input_tokens'),
  },
  {
    name: 'openai-compaction',
    path: /\/responses\/compact$/,
    recognize: forModelHaving('input', 'previous_response_id'),
    readReply: replyHaving('output'),
  },
  {
    ...compatibleModerations,
    name: 'openai-moderations',
    isFree: true,
    recognize: (request) =>
      /^(?:$|omni-moderation|text-moderation)/.test(asString(request.body.model))
        ? compatibleModerations.recognize(request)
        : undefined,
  },
  compatibleModerations,
  {
    name: 'openai-images',
    path: /\/images\/(?:generations|edits)$/,
    recognize: forModelHaving('prompt'),
    readReply: replyHaving('data'),
    stream: { assemble: assembleImage },
  },
]

function assembleImage(events: JsonObject[]): JsonObject | undefined {
  const { type, b64_json, created_at, ...rest } =
    events.findLast(({ type }) => asString(type).endsWith('.completed')) ?? {}
  return type ? { ...rest, created: created_at, data: [{ b64_json }] } : undefined
}
