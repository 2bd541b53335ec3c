import { anthropic } from './anthropic/index.ts'
import type { Api, Provider } from './api.ts'
import { openai } from './openai/index.ts'

/** The first API that recognizes a request has it. */
export const PROVIDERS: Provider[] = [anthropic, openai]

export const APIS: Api[] = PROVIDERS.flatMap(({ apis }) => apis)

export const apiNamed = (name: string): Api | undefined => APIS.find((api) => api.name === name)
