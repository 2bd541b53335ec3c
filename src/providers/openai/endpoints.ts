// The endpoints that hold no conversation, and so make no step of a trace.
import { asString, isObject, type JsonObject } from '../../util/json.ts'
import type { Api, Assembler } from '../api.ts'
import { streamFailure } from '../content.ts'
import { forModelHaving } from './recognize.ts'
import { readOpenAIUsage } from './usage.ts'

function replyHaving(field: string): Api['readReply'] {
  return (body) =>
    field in body
      ? {
          model: asString(body.model) || undefined,
          blocks: [],
          stop: 'end',
          usage: isObject(body.usage) ? readOpenAIUsage(body.usage) : undefined,
        }
      : undefined
}

/** Also Azure's, Mistral's, Voyage's, and those of compatible servers. */
export const openaiEmbeddings: Api = {
  name: 'openai-embeddings',
  path: /\/(?:multimodal|contextualized)?embeddings$/,
  recognize: forModelHaving('input', 'inputs'),
  readReply: replyHaving('data'),
}

export const openaiInputTokens: Api = {
  name: 'openai-input-tokens',
  path: /\/responses\/input_tokens$/,
  isFree: true,
  recognize: forModelHaving('model', 'input', 'conversation', 'previous_response_id'),
  readReply: replyHaving('input_tokens'),
}

export const openaiCompaction: Api = {
  name: 'openai-compaction',
  path: /\/responses\/compact$/,
  recognize: forModelHaving('input', 'previous_response_id'),
  readReply: replyHaving('output'),
}

/** Moderation endpoints that charge, as Mistral's does. OpenAI's own is free. */
export const compatibleModerations: Api = {
  name: 'openai-compatible-moderations',
  path: /\/moderations$/,
  recognize: forModelHaving('input'),
  readReply: replyHaving('results'),
}

export const openaiModerations: Api = {
  ...compatibleModerations,
  name: 'openai-moderations',
  isFree: true,
  recognize: (request) =>
    /^(?:$|omni-moderation|text-moderation)/.test(asString(request.body.model))
      ? compatibleModerations.recognize(request)
      : undefined,
}

export const openaiImages: Api = {
  name: 'openai-images',
  path: /\/images\/(?:generations|edits)$/,
  recognize: forModelHaving('prompt'),
  readReply: replyHaving('data'),
  stream: { assembler: imageAssembler },
}

function imageAssembler(): Assembler {
  let body: JsonObject | undefined
  return {
    push({ type, b64_json, created_at, ...rest }) {
      if (type === 'error') throw streamFailure(rest.error ?? rest)
      if (asString(type).endsWith('.completed')) body = { ...rest, created: created_at, data: [{ b64_json }] }
    },
    finish: () => body,
  }
}
