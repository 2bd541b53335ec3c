import { asString } from '../../util/json.ts'
import type { Api, JsonRequest, Recognized } from '../api.ts'

export function recognized({ url, body }: JsonRequest): Recognized {
  // Azure names the model in the path.
  const deployment = /\/deployments\/([^/]+)/.exec(url.pathname)?.[1]
  const model = asString(body.model) || (deployment ?? '')
  return { model, streams: body.stream === true, fields: { deployment } }
}

/** Recognizes a request that has any of `fields`. Use it for a path that only model APIs have. */
export function having(...fields: string[]): Api['recognize'] {
  return (request) => (fields.some((field) => field in request.body) ? recognized(request) : undefined)
}

/** Like `having`, for a path that any service might have: the request must name a model or be plainly OpenAI's. */
export function forModelHaving(...fields: string[]): Api['recognize'] {
  return (request) => {
    const { url, headers, body } = request
    const isForModel =
      asString(body.model) ||
      url.pathname.includes('/openai/') ||
      ('input' in body && /^(?:\/v1)?\/responses$/.test(url.pathname)) ||
      url.hostname === 'api.openai.com' ||
      /openai/i.test(headers.get('user-agent') ?? '')
    return isForModel ? having(...fields)(request) : undefined
  }
}
