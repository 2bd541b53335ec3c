import { existsSync } from 'node:fs'
import { homedir } from 'node:os'
import { join } from 'node:path'
import { type Env, PLACEHOLDER_KEY } from '../env.ts'

/** Whether the environment tells Anthropic's SDK to sign in by a profile or by federation. */
export const namesLogin = (env: Env): boolean =>
  Boolean(env.ANTHROPIC_PROFILE || env.ANTHROPIC_FEDERATION_RULE_ID)

/**
 * The placeholder for an unset ANTHROPIC_API_KEY. A key overrides a login, so if there is a profile on disk the
 * placeholder is a space. Anthropic's SDK treats that as no key, and other SDKs can still replay with it.
 */
export function placeholderKey(env: Env): Env {
  if (namesLogin(env)) return {}
  const parent = process.platform === 'win32' ? env.APPDATA : env.XDG_CONFIG_HOME
  const folder = env.ANTHROPIC_CONFIG_DIR || join(parent || join(homedir(), '.config'), 'anthropic')
  return { ANTHROPIC_API_KEY: existsSync(join(folder, 'configs')) ? ' ' : PLACEHOLDER_KEY }
}
