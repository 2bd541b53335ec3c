import { once } from 'node:events'
import { createServer } from 'node:http'

/**
 * A scripted model, on loopback. It speaks Anthropic Messages and OpenAI Chat.
 *
 * `script` gets `{ body, headers, system, input, last, results, step, count }`. It returns a string, or
 * `{ text, thinking, calls: [[name, input]], stop, stopDetails, delay }`, or `{ raw(response) }` to answer by hand.
 */
export async function listen(script) {
  const model = { script, requests: [], inFlight: 0, peak: 0, url: '' }
  const threads = new Map()
  const server = createServer(async (request, response) => {
    const body = JSON.parse(Buffer.concat(await request.toArray()).toString() || '{}')
    // The Anthropic SDK's tool runner has the server keep the conversation, and sends only what is new.
    const earlier = threads.get(body.thread?.previous_message_id)
    const whole = earlier
      ? { ...earlier, messages: [...earlier.messages, { role: 'assistant' }, ...body.messages] }
      : body
    const seen = { ...readRequest(whole), body, path: request.url, headers: request.headers }
    seen.count = model.requests.push(seen)
    if (body.thread) threads.set(`msg_${seen.count}`, whole)
    model.peak = Math.max(model.peak, ++model.inFlight)
    response.on('close', () => model.inFlight--)

    const scripted = await model.script(seen)
    const reply = typeof scripted === 'string' ? { text: scripted } : scripted
    if (reply.delay) await new Promise((resolve) => setTimeout(resolve, reply.delay))
    if (reply.raw) return reply.raw(response)
    const write = request.url.includes('/chat/completions') ? chatReply : anthropicReply
    response.setHeader('content-type', body.stream ? 'text/event-stream' : 'application/json')
    response.end(write(reply, body, seen))
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  model.url = `http://127.0.0.1:${server.address().port}`
  return Object.assign(model, {
    env: {
      ANTHROPIC_BASE_URL: model.url,
      ANTHROPIC_API_KEY: 'sk-test-anthropic-0123456789',
      OPENAI_BASE_URL: `${model.url}/v1`,
      OPENAI_API_KEY: 'sk-test-openai-0123456789',
    },
    options: { id: 'scripted', baseURL: model.url, maxRetries: 0 },
    close() {
      server.closeAllConnections()
      server.close()
    },
  })
}

const textOf = (content) =>
  Array.isArray(content) ? content.map((part) => part.text ?? '').join('') : (content ?? '')

function readRequest({ system, messages = [] }) {
  const said = messages
    .filter(({ role, content }) => role === 'user' && textOf(content))
    .map(({ content }) => textOf(content))
  const parts = messages.flatMap((message) =>
    Array.isArray(message.content) && message.role === 'user' ? message.content : message,
  )
  return {
    system: textOf(system ?? messages.find(({ role }) => role === 'system')?.content),
    input: said[0],
    last: said.at(-1),
    results: parts
      .filter((part) => part.type === 'tool_result' || part.role === 'tool')
      .map(({ content }) => textOf(content)),
    step: messages.filter(({ role }) => role === 'assistant').length + 1,
  }
}

const halves = (text) => [text.slice(0, text.length / 2), text.slice(text.length / 2)]

function anthropicReply(
  { thinking, text, calls = [], stop, stopDetails },
  { model, stream },
  { step, count },
) {
  const content = [
    ...(thinking === undefined ? [] : [{ type: 'thinking', thinking, signature: `signed-${step}` }]),
    ...(text === undefined ? [] : [{ type: 'text', text }]),
    ...calls.map(([name, input], index) => ({ type: 'tool_use', id: `call_${step}_${index}`, name, input })),
  ]
  const stop_reason = stop ?? (calls.length ? 'tool_use' : 'end_turn')
  const usage = { input_tokens: 100, output_tokens: 20 }
  const message = {
    id: `msg_${count}`,
    type: 'message',
    role: 'assistant',
    model,
    content,
    stop_reason,
    stop_sequence: null,
    stop_details: stopDetails,
    usage,
  }
  if (!stream) return JSON.stringify(message)

  const pieces = {
    thinking: (block) => [
      { type: 'thinking', thinking: '', signature: '' },
      ...halves(block.thinking).map((piece) => ({ type: 'thinking_delta', thinking: piece })),
      { type: 'signature_delta', signature: block.signature },
    ],
    text: (block) => [
      { type: 'text', text: '' },
      ...halves(block.text).map((piece) => ({ type: 'text_delta', text: piece })),
    ],
    tool_use: (block) => [
      { ...block, input: {} },
      ...halves(JSON.stringify(block.input)).map((piece) => ({
        type: 'input_json_delta',
        partial_json: piece,
      })),
    ],
  }
  return [
    {
      type: 'message_start',
      message: {
        ...message,
        content: [],
        stop_reason: null,
        stop_details: undefined,
        usage: { ...usage, output_tokens: 0 },
      },
    },
    ...content.flatMap((block, index) => {
      const [content_block, ...deltas] = pieces[block.type](block)
      return [
        { type: 'content_block_start', index, content_block },
        ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
        { type: 'content_block_stop', index },
      ]
    }),
    {
      type: 'message_delta',
      delta: { stop_reason, stop_sequence: null, stop_details: stopDetails },
      usage: { output_tokens: 20 },
    },
    { type: 'message_stop' },
  ]
    .map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`)
    .join('')
}

function chatReply({ thinking, text, calls = [], stop }, { model, stream }, { step }) {
  const toolCalls = calls.map(([name, input], index) => ({
    id: `call_${step}_${index}`,
    type: 'function',
    function: { name, arguments: typeof input === 'string' ? input : JSON.stringify(input) },
  }))
  const finish_reason = stop ?? (calls.length ? 'tool_calls' : 'stop')
  const head = { id: `chat_${step}`, created: 1, model }
  const usage = { prompt_tokens: 100, completion_tokens: 20, total_tokens: 120 }
  if (!stream) {
    const message = {
      role: 'assistant',
      content: text ?? null,
      reasoning_content: thinking,
      tool_calls: calls.length ? toolCalls : undefined,
    }
    return JSON.stringify({
      ...head,
      object: 'chat.completion',
      choices: [{ index: 0, message, finish_reason }],
      usage,
    })
  }
  const deltas = [
    { role: 'assistant', reasoning_content: thinking },
    ...(text === undefined ? [] : halves(text).map((content) => ({ content }))),
    ...toolCalls.flatMap((call, index) => [
      { tool_calls: [{ ...call, index, function: { name: call.function.name, arguments: '' } }] },
      ...halves(call.function.arguments).map((piece) => ({
        tool_calls: [{ index, function: { arguments: piece } }],
      })),
    ]),
  ]
  const chunks = [
    ...deltas.map((delta) => ({ choices: [{ index: 0, delta, finish_reason: null }] })),
    { choices: [{ index: 0, delta: {}, finish_reason }] },
    { choices: [], usage },
  ]
  return `${chunks.map((chunk) => `data: ${JSON.stringify({ ...head, object: 'chat.completion.chunk', ...chunk })}\n\n`).join('')}data: [DONE]\n\n`
}
