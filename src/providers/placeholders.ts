import { readFileSync } from 'node:fs'
import { type Env, PLACEHOLDER_KEY, realValue } from './env.ts'

export const hasAny = (env: Env, names: string[]): boolean => names.some((name) => realValue(env[name]))

/** Placeholders for `names`, which are aliases of one key. Empty if the user has set any of them. */
export function placeholderKeys(env: Env, names: string[]): Env {
  return hasAny(env, names) ? {} : Object.fromEntries(names.map((name) => [name, PLACEHOLDER_KEY]))
}

/** The variables in `defaults` that the user has not set. */
export function whereUnset(env: Env, defaults: Env): Env {
  return Object.fromEntries(Object.entries(defaults).filter(([name]) => !realValue(env[name])))
}

/**
 * Whether this machine may be in the given cloud, and so get credentials from a metadata server. It reads the
 * firmware's vendor to avoid a request. That is not possible on Windows, where the answer is always true.
 */
export function mayRunOn(cloud: RegExp): boolean {
  if (process.platform === 'win32') return true
  return ['sys_vendor', 'bios_vendor', 'bios_version'].some((name) => {
    try {
      return cloud.test(readFileSync(`/sys/class/dmi/id/${name}`, 'utf8'))
    } catch {
      return false
    }
  })
}
