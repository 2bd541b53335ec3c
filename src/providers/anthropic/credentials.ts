import { existsSync } from 'node:fs'
import { homedir } from 'node:os'
import { join } from 'node:path'
import type { Env } from '../env.ts'

/** Whether the environment tells Anthropic's SDK to sign in by a profile or by federation. */
export const namesLogin = (env: Env): boolean =>
  Boolean(env.ANTHROPIC_PROFILE || env.ANTHROPIC_FEDERATION_RULE_ID)

/** Whether Anthropic's SDK may find a login when it has no key. */
export function hasLogin(env: Env): boolean {
  const parent = process.platform === 'win32' ? env.APPDATA : env.XDG_CONFIG_HOME
  const folder = env.ANTHROPIC_CONFIG_DIR || join(parent || join(homedir(), '.config'), 'anthropic')
  return namesLogin(env) || existsSync(join(folder, 'configs'))
}
