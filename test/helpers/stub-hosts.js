// Preloaded with --import. It answers in place of every host but loopback, and notes each URL.
import { appendFileSync } from 'node:fs'

const send = globalThis.fetch
const choice = { name: 'select_choice', arguments: '{"choice":"C","reasons":"Same."}' }

globalThis.fetch = async (input, init) => {
  const url = String(input.url ?? input)
  if (new URL(url).hostname === '127.0.0.1') return send(input, init)
  appendFileSync('sent.txt', `${url}\n`)
  const message = { role: 'assistant', tool_calls: [{ id: 'a', type: 'function', function: choice }] }
  return Response.json({ choices: [{ message, finish_reason: 'tool_calls' }] })
}
