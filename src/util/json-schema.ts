// Parts of a schema for structured output, which wants every object closed and every field required.
import type { JsonObject } from './json.ts'

export const string = (description: string): JsonObject => ({ type: 'string', description })
export const number = (description: string): JsonObject => ({ type: 'number', description })
export const list = (items: JsonObject): JsonObject => ({ type: 'array', items })
export const object = (properties: JsonObject): JsonObject => ({
  type: 'object',
  properties,
  required: Object.keys(properties),
  additionalProperties: false,
})
