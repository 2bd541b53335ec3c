import { withAnthropic, withOpenAI } from './run.js'
import { clientOptions } from './spans.js'

const listOf = (headers) => [...new Headers(headers)].map(([name, value]) => ({ name, value }))

/** A HAR 1.2 file of what `run` sends through the `fetch` that it is given. */
async function harOf(encoding, run) {
  const entries = []
  await run(async (url, { method, headers, body }) => {
    const started = new Date()
    const response = await fetch(url, { method, headers, body })
    const bytes = Buffer.from(await response.clone().arrayBuffer())
    const sent = listOf(headers).filter(({ name }) => !name.startsWith('x-stainless'))
    entries.push({
      startedDateTime: started,
      time: Date.now() - started,
      request: { method, url, headers: sent, postData: { mimeType: 'application/json', text: body } },
      response: {
        status: response.status,
        headers: listOf(response.headers),
        content: { mimeType: response.headers.get('content-type'), encoding, text: bytes.toString(encoding) },
      },
    })
    return response
  })
  return [{ log: { version: '1.2', creator: { name: 'make.js', version: '1' }, entries } }]
}

export const har = {
  'openai.har': (url) =>
    harOf('base64', async (fetch) => {
      const { OpenAI } = await import('openai')
      await withOpenAI(new OpenAI({ ...clientOptions(url), fetch }))
    }),
  'anthropic-streamed.har': (url) =>
    harOf(undefined, async (fetch) => {
      const { Anthropic } = await import('@anthropic-ai/sdk')
      await withAnthropic(
        new Anthropic({ baseURL: url, apiKey: 'sk-test-anthropic-0123456789', fetch }),
        true,
      )
    }),
}
