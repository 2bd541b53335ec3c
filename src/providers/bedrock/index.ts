import { existsSync } from 'node:fs'
import { homedir } from 'node:os'
import { join } from 'node:path'
import type { Provider } from '../api.ts'
import { type Env, PLACEHOLDER_KEY } from '../env.ts'
import { hasAny, mayRunOn, whereUnset } from '../placeholders.ts'
import { converse } from './converse.ts'
import { countTokens, invokeAnthropic, invokeOther, rerank } from './invoke.ts'

const REGION = 'us-east-1'
const CREDENTIAL_SOURCES = [
  'AWS_BEARER_TOKEN_BEDROCK',
  'AWS_ACCESS_KEY_ID',
  'AWS_PROFILE',
  'AWS_WEB_IDENTITY_TOKEN_FILE',
  'AWS_CONTAINER_CREDENTIALS_RELATIVE_URI',
  'AWS_CONTAINER_CREDENTIALS_FULL_URI',
]

/**
 * A placeholder Bedrock key overrides even credentials given in code, so it is set only for replay. Placeholder access
 * keys affect every AWS client, so they are set only if AWS has no other source of credentials.
 */
function placeholders(env: Env, onlyReplays: boolean): Env {
  const hasProfiles = [
    env.AWS_CONFIG_FILE || join(env.HOME ?? homedir(), '.aws', 'config'),
    env.AWS_SHARED_CREDENTIALS_FILE || join(env.HOME ?? homedir(), '.aws', 'credentials'),
  ].some((file) => existsSync(file))
  const mayHaveRole = env.AWS_EC2_METADATA_DISABLED !== 'true' && mayRunOn(/amazon/i)
  const hasNone = !hasProfiles && !mayHaveRole && !hasAny(env, CREDENTIAL_SOURCES)
  return whereUnset(env, {
    ...(onlyReplays && { AWS_BEARER_TOKEN_BEDROCK: PLACEHOLDER_KEY }),
    ...(hasNone && { AWS_ACCESS_KEY_ID: PLACEHOLDER_KEY, AWS_SECRET_ACCESS_KEY: PLACEHOLDER_KEY }),
    ...((onlyReplays || hasNone) && !hasProfiles && { AWS_REGION: REGION }),
  })
}

export const bedrock: Provider = {
  apis: [converse, invokeAnthropic, invokeOther, countTokens, rerank],
  keyVariables: ['AWS_BEARER_TOKEN_BEDROCK'],
  cloudVariables: ['AWS_ACCESS_KEY_ID', 'AWS_SECRET_ACCESS_KEY', 'AWS_SESSION_TOKEN'],
  credentialsHint: 'Sign in to AWS, or set AWS_BEARER_TOKEN_BEDROCK.',
  signIn: /^https:\/\/(?:sts|oidc|portal\.sso)(?:\.[a-z]{2}-[a-z-]+-\d)?\.amazonaws\.com\//,
  placeholders,
}
