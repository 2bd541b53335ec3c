import type { Api, Provider } from '../api.ts'
import { gemini } from '../gemini/index.ts'
import { anthropicOnVertex, anthropicTokensOnVertex } from './anthropic.ts'
import { answerStandIn, standIns } from './credentials.ts'
import { predict } from './predict.ts'

const VERTEX_PATH = /\/projects\/[^/]+\/locations\/|\/publishers\/google\//

/** The same API under a name of its own, by which a snapshot tells which credentials need a stand-in. */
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
  standIns,
  answerStandIn,
}
