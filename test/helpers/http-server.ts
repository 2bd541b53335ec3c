import { once } from 'node:events'
import { createServer } from 'node:http'
import { onTestFinished } from 'vitest'

/** Any service on loopback. What `answer` returns is sent as JSON, unless it has answered by hand. */
export async function startServer(answer) {
  const service = { answer, requests: [], url: '', host: '' }
  const server = createServer(async (request, response) => {
    const bytes = Buffer.concat(await request.toArray())
    const isJson = bytes[0] === '{'.charCodeAt(0)
    const { method, url: path, headers } = request
    const seen = { method, path, headers, bytes, body: isJson ? JSON.parse(bytes) : undefined }
    seen.count = service.requests.push(seen)
    const value = await service.answer(seen, response)
    if (!response.headersSent && !response.destroyed)
      response.setHeader('content-type', 'application/json').end(JSON.stringify(value))
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => server.close().closeAllConnections())
  service.host = `127.0.0.1:${server.address().port}`
  service.url = `http://${service.host}`
  return service
}

export const chatReply = (content) => ({
  choices: [{ index: 0, message: { role: 'assistant', content }, finish_reason: 'stop' }],
  usage: { prompt_tokens: 10, completion_tokens: 2 },
})

export const chatRequest = (content, fields) =>
  JSON.stringify({ model: 'scripted', messages: [{ role: 'user', content }], ...fields })

/** Asks a Chat Completions server one question through fetch. */
export const askerOf =
  ({ url }) =>
  async (content, init) => {
    const response = await fetch(`${url}/chat/completions`, {
      method: 'POST',
      body: chatRequest(content),
      ...init,
    })
    if (!response.ok) throw new Error(`HTTP ${response.status}: ${await response.text()}`)
    return (await response.json()).choices[0].message.content
  }
