import { unescape as decode } from 'node:querystring'
import type { Recognized } from '../api.ts'

const MODEL_IN_PATH = /\/model\/(.+)\/([a-z-]+)\/?$/
/** An inference profile's id is its model's, after the part of the world that serves it. */
const GEOGRAPHY = /^(?:us|us-gov|eu|apac|jp|au|ca|global)\./

/** An ARN holds an account and a region before the id. */
export const withoutArn = (id: string): string => id.replace(/^arn:.*\//, '')

export function modelInPath(url: URL): Recognized | undefined {
  const [, id, action = ''] = MODEL_IN_PATH.exec(url.pathname) ?? []
  if (!id) return undefined
  const model = withoutArn(decode(id))
  return { model, streams: action.endsWith('-stream'), fields: { model: model.replace(GEOGRAPHY, '') } }
}
