export type Env = Record<string, string | undefined>

/** Stands in for an unset key, so that clients built at import time load and can replay. */
export const PLACEHOLDER_KEY = 'tracegate-replay-only'

export function realValue(value: string | undefined): string | undefined {
  return value === PLACEHOLDER_KEY ? undefined : value?.trim() || undefined
}
