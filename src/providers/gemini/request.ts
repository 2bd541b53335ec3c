import { isObject, type Json, type JsonObject, mapStrings } from '../../util/json.ts'
import type { Recognized } from '../api.ts'

const MODEL_IN_PATH = /\/(?:models|tunedModels|endpoints)\/([^/:]+):\w+\/?$/
const PROJECT_AND_REGION = /^projects\/[^/]+\/locations\/[^/]+\//
const CREDENTIAL_FIELD = /^(?:headers|api_?key|auth_?config|api_?auth)$/i

/** Google names the model in the path, before the method. */
export function modelInPath(url: URL, streams = false): Recognized | undefined {
  const model = MODEL_IN_PATH.exec(url.pathname)?.[1]?.replace('%40', '@')
  return model ? { model, streams, fields: { model } } : undefined
}

/** Google's APIs take each name in camel case or in snake case. */
export function field(object: JsonObject, name: string): Json | undefined {
  return object[name] ?? object[name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`)]
}

/** Google's APIs take a single object in place of a list. */
export const listOf = (value: Json | undefined): JsonObject[] => [value].flat().filter(isObject)

/** A request's settings, without the project in a cache's or a corpus's name, or a hosted tool's credentials. */
export function portableSettings(settings: JsonObject): JsonObject {
  const portable = mapStrings(settings, (text) => text.replace(PROJECT_AND_REGION, ''))
  if (!portable.tools) return portable
  const tools = listOf(portable.tools).map((tool) =>
    field(tool, 'functionDeclarations') || tool.type === 'function' ? tool : withoutCredentials(tool),
  )
  return { ...portable, tools }
}

function withoutCredentials(tool: JsonObject): JsonObject {
  return JSON.parse(JSON.stringify(tool, (key, value) => (CREDENTIAL_FIELD.test(key) ? undefined : value)))
}
