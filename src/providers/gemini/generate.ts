import type { EventBody, TokenUsage } from '../../trace/events.ts'
import {
  asNumber,
  asObject,
  asObjects,
  asString,
  isObject,
  type Json,
  type JsonObject,
} from '../../util/json.ts'
import type { ChatApi } from '../api.ts'
import { callEvent, readStop, resultEvent } from '../replies.ts'
import { contents, withoutCallIds } from './contents.ts'
import { generateStream } from './generate-stream.ts'
import { jsonArray } from './json-array.ts'
import { modelInPath, portableSettings } from './request.ts'

/** Gemini's generateContent, whole or as server-sent events. */
export const generateContent: ChatApi = {
  name: 'gemini',
  path: /:(?:generateContent|streamGenerateContent)$/,
  conversation: contents,
  stream: { ...generateStream, framesOf: (body) => [{ data: body }] },

  recognize({ url }) {
    const streams = url.pathname.includes(':streamGenerateContent')
    return streams && url.searchParams.get('alt') !== 'sse' ? undefined : modelInPath(url, streams)
  },

  normalize: ({ contents, ...settings }) => ({
    ...portableSettings(settings),
    contents: withoutCallIds(contents),
  }),

  readReply({ candidates, promptFeedback, modelVersion, usageMetadata }) {
    const model = asString(modelVersion) || undefined
    const usage = isObject(usageMetadata) ? readUsage(usageMetadata) : undefined
    const [candidate] = asObjects(candidates)
    if (!candidate) {
      const stopDetail = asString(asObject(promptFeedback).blockReason)
      return stopDetail ? { model, blocks: [], stop: 'refusal', stopDetail, usage } : undefined
    }
    const parts = asObjects(asObject(candidate.content).parts)
    const blocks = [
      ...(parts.some(({ toolCall }) => toolCall) ? [] : readGrounding(candidate)),
      ...contents.readMessage({ role: 'model', parts }),
    ]
    return {
      model,
      ...readStop(asString(candidate.finishReason) || 'STOP', blocks),
      usage: usage && { ...usage, ...billedSearches(candidate, model) },
    }
  },
}

/** Without `alt=sse`, the stream is one JSON array. */
export const generateContentAsArray: ChatApi = {
  ...generateContent,
  name: 'gemini-array',
  path: /:streamGenerateContent$/,
  stream: { framing: jsonArray, ...generateStream },
  recognize: ({ url }) => (url.searchParams.get('alt') === 'sse' ? undefined : modelInPath(url, true)),
}

/** Turns Google's own searches and page fetches into calls and results, so that they can support a claim. */
function readGrounding({ groundingMetadata, urlContextMetadata }: JsonObject): EventBody[] {
  const { webSearchQueries, retrievalQueries, groundingChunks } = asObject(groundingMetadata)
  const sources = asObjects(groundingChunks).flatMap((chunk) => Object.values(chunk).filter(isObject))
  const queries = [webSearchQueries ?? [], retrievalQueries ?? []].flat()
  const pages = asObjects(asObject(urlContextMetadata).urlMetadata)
  const events: EventBody[] = []
  if (pages.length) {
    const urls = pages.map(({ retrievedUrl }) => asString(retrievedUrl))
    events.push(callEvent('url_context', 'url_context', { urls }, true), resultEvent('url_context', pages))
  }
  if (queries.length || sources.length) {
    const name = webSearchQueries ? 'google_search' : 'retrieval'
    events.push(callEvent(name, name, { queries }, true), resultEvent(name, sources))
  }
  return events
}

/** Before Gemini 3, all the queries for one prompt are billed as one search. */
function billedSearches({ groundingMetadata }: JsonObject, model = ''): Partial<TokenUsage> {
  const { webSearchQueries, imageSearchQueries, retrievalQueries, groundingChunks } =
    asObject(groundingMetadata)
  const count = (...lists: (Json | undefined)[]): number => lists.flat().filter(Boolean).length
  const queries = count(webSearchQueries, imageSearchQueries)
  const usesMaps = asObjects(groundingChunks).some(({ maps }) => maps)
  return {
    webSearches: (/^gemini-[12]\./.test(model) ? Math.min(queries, 1) : queries) || undefined,
    hostedToolCalls: count(retrievalQueries) || Number(usesMaps) || undefined,
  }
}

/** The prompt's count includes cached tokens. Hosted tools' input and thinking are counted separately. */
function readUsage(usage: JsonObject): TokenUsage {
  const thinkingTokens = asNumber(usage.thoughtsTokenCount)
  return {
    inputTokens: asNumber(usage.promptTokenCount) + asNumber(usage.toolUsePromptTokenCount),
    outputTokens: asNumber(usage.candidatesTokenCount) + thinkingTokens,
    cacheReadTokens: asNumber(usage.cachedContentTokenCount) || undefined,
    thinkingTokens: thinkingTokens || undefined,
    ...mediaTokens(usage.promptTokensDetails, usage.candidatesTokensDetails),
  }
}

/** Reads the counts by modality, which both of Gemini's APIs give as lists. */
export function mediaTokens(input: Json | undefined, output: Json | undefined): Partial<TokenUsage> {
  const count = (list: Json | undefined, kind: RegExp): number | undefined =>
    asObjects(list)
      .filter(({ modality }) => kind.test(asString(modality)))
      .reduce((sum, { tokenCount, tokens }) => sum + asNumber(tokenCount ?? tokens), 0) || undefined
  return {
    inputAudioTokens: count(input, /audio/i),
    inputImageTokens: count(input, /image|video/i),
    outputAudioTokens: count(output, /audio/i),
    outputImageTokens: count(output, /image|video/i),
  }
}
