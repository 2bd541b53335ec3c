// Paid calls that have no `Api`, such as speech, file uploads and batch jobs. They are recorded as plain HTTP.

export interface OtherCall {
  /** The path without the host and the API's version, as in `/audio/speech`. */
  path: string
  /** False for the requests that go with a paid one, such as an upload or a poll. */
  isPaid: boolean
}

/** Paths that only models have. */
const AT_ANY_HOST =
  /\/audio\/(?:speech|transcriptions|translations)$|(?<=\/v1)\/images\/(?:edits|variations)$|\/messages\/batches(?:\/.*)?$|\/fine_tuning\/jobs(?:\/.*)?$|(?<=\/v1)\/(?:text-to-speech|speech-to-text|speech-to-speech)(?:\/.*)?$|\/models\/[^/]+:(?:batchGenerateContent|asyncBatchEmbedContent|predictLongRunning|fetchPredictOperation)$|(?<=\/ai)\/(?:image|video|speech|transcription)-model$/

/** Paths that any service might have. They count when the host or the client is a model vendor's. */
const OF_A_VENDOR =
  /\/(?:batches|videos|images|threads|predictions|ocr|listen|speak|async-invoke|model-invocation-job|files|operations)(?:\/.*)?$/
const VENDOR = /openai|anthropic|generativelanguage|genai|bedrock|mistral|groq|deepgram|replicate|\bx\.ai\b/i

/** The POSTs to those paths that cost nothing. */
const FREE =
  /^\/(?:files|operations)|^\/threads(?!.*\/(?:runs|submit_tool_outputs)$)|\/cancel$|:fetchPredictOperation$/

const SOCKET =
  /(?:^|\/v1|\/openai|\/codex)\/responses$|\/(?:v1|openai)\/realtime$|BidiGenerateContent|\/v\d\/(?:listen|speak|agent\/converse)$|\/v1\/(?:text-to-speech|speech-to-text|convai)\//

export const mayBeOtherCall = ({ pathname }: URL): boolean =>
  AT_ANY_HOST.test(pathname) || OF_A_VENDOR.test(pathname)

export function otherCallOf(request: { method: string; url: URL; headers: Headers }): OtherCall | undefined {
  const { method, url, headers } = request
  const isVendor = VENDOR.test(`${url.hostname} ${headers.get('user-agent')}`)
  const [path] = AT_ANY_HOST.exec(url.pathname) ?? (isVendor ? OF_A_VENDOR.exec(url.pathname) : null) ?? []
  return path === undefined ? undefined : { path, isPaid: method === 'POST' && !FREE.test(path) }
}

/** Whether a WebSocket at this address leads to a model. */
export const isModelSocket = ({ pathname }: URL): boolean => SOCKET.test(pathname)
