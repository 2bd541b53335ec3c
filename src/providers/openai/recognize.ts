import { asString } from '../../util/json.ts'
import type { Api } from '../api.ts'

/** Recognizes a request that has any of `fields`. */
export function having(...fields: string[]): Api['recognize'] {
  return ({ url, body }) => {
    if (!fields.some((field) => field in body)) return undefined
    // Azure names the model in the path.
    const deployment = /\/deployments\/([^/]+)/.exec(url.pathname)?.[1]
    return { model: asString(body.model), streams: body.stream === true, fields: { deployment } }
  }
}
