import { readFileSync } from 'node:fs'
import { type Env, PLACEHOLDER_KEY, realValue } from './env.ts'

export const hasAny = (env: Env, names: string[]): boolean => names.some((name) => realValue(env[name]))

/** Placeholders for variables that are other names for one key, unless the user has set one of them. */
export function standInKeys(env: Env, names: string[]): Env {
  return hasAny(env, names) ? {} : Object.fromEntries(names.map((name) => [name, PLACEHOLDER_KEY]))
}

/** Those of `defaults` that the user has not set. */
export function whereUnset(env: Env, defaults: Env): Env {
  return Object.fromEntries(Object.entries(defaults).filter(([name]) => !realValue(env[name])))
}

/**
 * Whether this may be a machine of that cloud, which gets credentials from a metadata server. The firmware
 * tells without a request. Where it cannot be read, on Windows, the answer is yes.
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
