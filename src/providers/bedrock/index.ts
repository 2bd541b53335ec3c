import type { Provider } from '../api.ts'
import { converse } from './converse.ts'
import { countTokens } from './count-tokens.ts'
import { standIns } from './credentials.ts'
import { invokeAnthropic, invokeOther } from './invoke.ts'
import { rerank } from './rerank.ts'

export const bedrock: Provider = {
  apis: [converse, invokeAnthropic, invokeOther, countTokens, rerank],
  keyVariables: ['AWS_BEARER_TOKEN_BEDROCK'],
  cloudVariables: ['AWS_ACCESS_KEY_ID', 'AWS_SECRET_ACCESS_KEY', 'AWS_SESSION_TOKEN'],
  credentialsHint: 'Sign in to AWS, or set AWS_BEARER_TOKEN_BEDROCK.',
  signIn: /^https:\/\/(?:sts|oidc|portal\.sso)(?:\.[a-z]{2}-[a-z-]+-\d)?\.amazonaws\.com\//,
  standIns,
}
