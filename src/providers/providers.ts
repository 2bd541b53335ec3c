import { aiGateway } from './ai-gateway/index.ts'
import { anthropic } from './anthropic/index.ts'
import type { Api, JsonRequest, Provider, Recognized } from './api.ts'
import { bedrock } from './bedrock/index.ts'
import { cohere } from './cohere/index.ts'
import { gemini } from './gemini/index.ts'
import { ollama } from './ollama/index.ts'
import { openai } from './openai/index.ts'
import { vertex } from './vertex/index.ts'

/** Order matters: a request goes to the first API that recognizes it. */
export const PROVIDERS: Provider[] = [vertex, gemini, bedrock, aiGateway, ollama, cohere, anthropic, openai]

export const APIS: Api[] = PROVIDERS.flatMap(({ apis }) => apis)

export const apiNamed = (name: string): Api | undefined => APIS.find((api) => api.name === name)

export function apisAt(method: string, { pathname }: URL): Api[] {
  const path = pathname.replace(/\/$/, '')
  return method === 'POST' ? APIS.filter((api) => api.path.test(path)) : []
}

export function recognizeCall(method: string, request: JsonRequest): (Recognized & { api: Api }) | undefined {
  for (const api of apisAt(method, request.url)) {
    const recognized = api.recognize(request)
    if (recognized) return { ...recognized, api }
  }
  return undefined
}
