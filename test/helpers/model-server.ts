import { onTestFinished } from 'vitest'
import { listen } from './scripted-server.js'

/** A scripted model on loopback, closed when the test ends. See `listen` for what a script gets and returns. */
export async function startModel(script) {
  const model = await listen(script)
  onTestFinished(model.close)
  return model
}

export function httpError(status, message, headers = {}) {
  return {
    raw: (response) =>
      response
        .writeHead(status, { 'content-type': 'application/json', 'retry-after-ms': '1', ...headers })
        .end(JSON.stringify({ type: 'error', error: { type: 'api_error', message } })),
  }
}
