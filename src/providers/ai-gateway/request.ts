import { isObject, type JsonObject } from '../../util/json.ts'
import type { Recognized } from '../api.ts'

export function modelInHeader(model: string | null, streams = false): Recognized | undefined {
  return model ? { model, streams, fields: { model } } : undefined
}

/** Drops call options that the SDK puts in the body, such as headers (with its version) and the user's keys. */
export function normalize({ headers, includeRawChunks, ...body }: JsonObject): JsonObject {
  const options = body.providerOptions
  if (!isObject(options) || !isObject(options.gateway)) return body
  const { byok, ...gateway } = options.gateway
  return { ...body, providerOptions: { ...options, gateway } }
}
