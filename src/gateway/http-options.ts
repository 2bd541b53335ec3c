import { hostAndPort, isThisMachine } from '../util/hosts.ts'
import { checkOptions, is, type Rule } from '../util/options.ts'

/** A host, the start of a URL, or a pattern for the whole URL. */
export type UrlPattern = string | RegExp

/** How to handle requests that are not model calls. */
export interface HttpOptions {
  /** These are recorded and replayed, as model calls are. */
  record?: readonly UrlPattern[]
  /** These go out on every run. */
  allow?: readonly UrlPattern[]
  /** By default, replay refuses other requests to remote hosts. `true` also refuses local ones. `false` allows all. */
  strict?: boolean
}

const PATTERNS = is.listOf(is.either(is.text, is.regExp))
const HTTP_RULES: Record<keyof HttpOptions, Rule> = { record: PATTERNS, allow: PATTERNS, strict: is.boolean }

export function checkHttpOptions(where: string, http: HttpOptions = {}): void {
  checkOptions(`The "http" of ${where}`, http, HTTP_RULES)
}

/** An eval's lists add to the plugin's, and its `strict` replaces the plugin's. */
export function joinHttpOptions(plugin: HttpOptions = {}, own: HttpOptions = {}): HttpOptions {
  return {
    record: [...(plugin.record ?? []), ...(own.record ?? [])],
    allow: [...(plugin.allow ?? []), ...(own.allow ?? [])],
    strict: own.strict ?? plugin.strict,
  }
}

/** Whether a replay refuses a request that is not recorded. */
export function isRefusedOnReplay(url: URL, { allow, strict }: HttpOptions): boolean {
  return (strict ?? !isThisMachine(url)) && !isListed(url, allow)
}

export function isListed(url: URL, patterns: readonly UrlPattern[] = []): boolean {
  return patterns.some((pattern) => {
    if (pattern instanceof RegExp) return url.href.search(pattern) >= 0
    const [, scheme, host = '', path = ''] = /^(\w+:\/\/)?([^/?]*)(.*)/s.exec(pattern) ?? []
    // The host is compared whole, so that "api.example" does not match "api.example.org".
    return (
      (!scheme || scheme.toLowerCase() === `${url.protocol}//`) &&
      [url.hostname, hostAndPort(url)].includes(host.toLowerCase()) &&
      (url.pathname + url.search).startsWith(path)
    )
  })
}
