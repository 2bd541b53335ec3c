import type { Api, Provider } from '../api.ts'
import { gemini } from '../gemini/index.ts'
import { anthropicOnVertex, anthropicTokensOnVertex } from './anthropic.ts'
import { answerStandIn, standIns } from './credentials.ts'
import { predict } from './predict.ts'

const VERTEX_PATH = /\/projects\/[^/]+\/locations\/|\/publishers\/google\//

/** A Gemini API as Vertex serves it. Its own name tells a replay to set stand-ins for Vertex's credentials. */
const onVertex = (api: Api): Api => ({
  ...api,
  name: `vertex-${api.name}`,
  recognize: (request) => (VERTEX_PATH.test(request.url.pathname) ? api.recognize(request) : undefined),
})

export const vertex: Provider = {
  apis: [...gemini.apis.map(onVertex), predict, anthropicTokensOnVertex, anthropicOnVertex],
  keyVariables: ['GOOGLE_VERTEX_API_KEY'],
  cloudVariables: ['GOOGLE_PRIVATE_KEY'],
  credentialsHint: 'Run "gcloud auth application-default login", or set GOOGLE_APPLICATION_CREDENTIALS.',
  signIn: /^https:\/\/(?:(?:oauth2|sts|iamcredentials)\.googleapis\.com|www\.googleapis\.com\/oauth2)\//,
  standIns,
  answerStandIn,
}
