import type { Dispatcher } from 'undici'
import { TracegateError } from '../../util/errors.ts'
import { isThisMachine } from '../../util/hosts.ts'

const dispatchers = new Map<string, Dispatcher>()

/**
 * The options for a `fetch` that tracegate itself sends. Node's own would ignore HTTPS_PROXY, and give up on a server
 * that is silent for 300 s. `longestSilence` is in milliseconds, where 0 is no limit.
 */
export async function networkOptions(url: URL, longestSilence = 0): Promise<RequestInit> {
  const { Agent, EnvHttpProxyAgent } = await import('undici')
  const key = `${url.origin} ${longestSilence}`
  if (!dispatchers.has(key)) {
    const limits = { headersTimeout: longestSilence, bodyTimeout: longestSilence }
    try {
      dispatchers.set(key, isThisMachine(url) ? new Agent(limits) : new EnvHttpProxyAgent(limits))
    } catch {
      // undici's error would quote the proxy's password.
      throw new TracegateError('config', 'HTTPS_PROXY and HTTP_PROXY must be URLs, as in http://proxy:8080.')
    }
  }
  return { dispatcher: dispatchers.get(key) as RequestInit['dispatcher'] }
}
