import { unescape as decode } from 'node:querystring'
import type { Recognized } from '../api.ts'

const MODEL_IN_PATH = /\/model\/(.+)\/([a-z-]+)\/?$/
/** The prefix that an inference profile puts before its model's id, as in `us.anthropic.claude-…`. */
const GEOGRAPHY = /^(?:us|us-gov|eu|apac|jp|au|ca|global)\./

/** The id at the end of an ARN, without the account and region before it. */
export const withoutArn = (id: string): string => id.replace(/^arn:.*\//, '')

export function modelInPath(url: URL): Recognized | undefined {
  const [, id, action = ''] = MODEL_IN_PATH.exec(url.pathname) ?? []
  if (!id) return undefined
  const model = withoutArn(decode(id))
  return { model, streams: action.endsWith('-stream'), fields: { model: model.replace(GEOGRAPHY, '') } }
}
