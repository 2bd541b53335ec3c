import { existsSync } from 'node:fs'
import { homedir, tmpdir } from 'node:os'
import { join } from 'node:path'
import { writeAtomically } from '../../util/files.ts'
import { type Env, PLACEHOLDER_KEY } from '../env.ts'
import { hasAny, mayRunOn, whereUnset } from '../placeholders.ts'

export const TOKEN_URL = 'http://127.0.0.1:9/tracegate/google-token'
const PROJECT = 'tracegate-replay'
const API_KEYS = ['GOOGLE_VERTEX_API_KEY', 'GOOGLE_API_KEY', 'GOOGLE_PRIVATE_KEY']
const SIGNS_OF_GOOGLE_CLOUD = [
  'K_SERVICE',
  'CLOUD_RUN_JOB',
  'FUNCTION_NAME',
  'GCE_METADATA_HOST',
  'GCE_METADATA_IP',
]

/** Placeholders for Application Default Credentials, and for the project and region that each SDK insists on. */
export function placeholders(env: Env, onlyReplays: boolean): Env {
  if (hasCredentialsFile(env)) return {}
  if (!onlyReplays && (hasAny(env, API_KEYS) || mayHaveMetadataServer(env))) return {}
  return {
    GOOGLE_APPLICATION_CREDENTIALS: writeCredentialsFile(),
    ...whereUnset(env, {
      // Without this one, Google's library runs gcloud and asks the metadata server for the project.
      GOOGLE_CLOUD_PROJECT: PROJECT,
      GOOGLE_VERTEX_PROJECT: PROJECT,
      ANTHROPIC_VERTEX_PROJECT_ID: PROJECT,
      GOOGLE_VERTEX_LOCATION: 'global',
      CLOUD_ML_REGION: 'global',
    }),
  }
}

function hasCredentialsFile(env: Env): boolean {
  const parent = process.platform === 'win32' ? (env.APPDATA ?? '') : join(env.HOME ?? homedir(), '.config')
  const folder = env.CLOUDSDK_CONFIG || join(parent, 'gcloud')
  return (
    hasAny(env, ['GOOGLE_APPLICATION_CREDENTIALS']) ||
    existsSync(join(folder, 'application_default_credentials.json'))
  )
}

function mayHaveMetadataServer(env: Env): boolean {
  if (env.METADATA_SERVER_DETECTION) return env.METADATA_SERVER_DETECTION !== 'none'
  return hasAny(env, SIGNS_OF_GOOGLE_CLOUD) || mayRunOn(/google/i)
}

/** Writes placeholder credentials. This is the simplest type with a custom token URL. All runs write the same file. */
function writeCredentialsFile(): string {
  const file = join(tmpdir(), `tracegate-google-placeholder-${process.getuid?.() ?? 'user'}.json`)
  const credentials = {
    type: 'external_account_authorized_user',
    client_id: PLACEHOLDER_KEY,
    client_secret: PLACEHOLDER_KEY,
    refresh_token: PLACEHOLDER_KEY,
    token_url: TOKEN_URL,
  }
  writeAtomically(file, JSON.stringify(credentials))
  return file
}
