// An agent on bare fetch, with bodies that no upgrade of an SDK can change.

const NAME = 'stock'
const SCHEMA = { type: 'object', properties: { item: { type: 'string' } } }
const joined = (items, pick) => items.map((item) => pick(item) ?? '').join('')

/** For each API: its path, a request's body, its reply as `{ text, calls }`, and what follows a call. */
export const APIS = {
  anthropic: {
    path: '/v1/messages',
    body: (system, messages) => ({
      max_tokens: 100,
      system: system && [{ type: 'text', text: system, cache_control: { type: 'ephemeral' } }],
      tools: [{ name: NAME, input_schema: SCHEMA }],
      messages,
    }),
    read: ({ content }) => ({
      text: joined(content, ({ text }) => text),
      calls: content.filter(({ type }) => type === 'tool_use'),
    }),
    readStream: (events) => ({
      text: joined(events, ({ delta }) => delta?.text),
      calls: events
        .filter(({ content_block }) => content_block?.type === 'tool_use')
        .map(({ index, content_block: { id } }) => ({
          id,
          input: JSON.parse(
            joined(events, (event) => (event.index === index ? event.delta?.partial_json : '')),
          ),
        })),
    }),
    follow: (calls) => [
      {
        role: 'assistant',
        content: calls.map(({ id, input }) => ({ type: 'tool_use', id, name: NAME, input })),
      },
      {
        role: 'user',
        content: calls.map(({ id, output }) => ({ type: 'tool_result', tool_use_id: id, content: output })),
      },
    ],
  },

  chat: {
    path: '/v1/chat/completions',
    body: (system, messages) => ({
      tools: [{ type: 'function', function: { name: NAME, parameters: SCHEMA } }],
      messages: system ? [{ role: 'system', content: system }, ...messages] : messages,
    }),
    read: ({ choices: [{ message }] }) => ({
      text: message.content,
      calls: (message.tool_calls ?? []).map((call) => ({
        id: call.id,
        input: JSON.parse(call.function.arguments),
      })),
    }),
    readStream(events) {
      const pieces = events.flatMap(({ choices }) => choices[0]?.delta.tool_calls ?? [])
      return {
        text: joined(events, ({ choices }) => choices[0]?.delta.content),
        calls: pieces
          .filter(({ id }) => id)
          .map(({ id, index }) => ({
            id,
            input: JSON.parse(
              joined(pieces, (piece) => (piece.index === index ? piece.function.arguments : '')),
            ),
          })),
      }
    },
    follow: (calls) => [
      {
        role: 'assistant',
        content: null,
        tool_calls: calls.map(({ id, input }) => ({
          id,
          type: 'function',
          function: { name: NAME, arguments: JSON.stringify(input) },
        })),
      },
      ...calls.map(({ id, output }) => ({ role: 'tool', tool_call_id: id, content: output })),
    ],
  },

  responses: {
    path: '/v1/responses',
    body: (instructions, input) => ({
      instructions,
      tools: [{ type: 'function', name: NAME, parameters: SCHEMA }],
      input,
    }),
    read: ({ output }) => ({
      text: joined(output, ({ type, content }) => (type === 'message' ? content[0].text : '')),
      calls: output
        .filter(({ type }) => type === 'function_call')
        .map((call) => ({ id: call.call_id, input: JSON.parse(call.arguments) })),
    }),
    readStream: (events) => ({
      ...APIS.responses.read(events.at(-1).response),
      text: joined(events, ({ type, delta }) => (type === 'response.output_text.delta' ? delta : '')),
    }),
    follow: (calls) => [
      ...calls.map(({ id, input }) => ({
        type: 'function_call',
        call_id: id,
        name: NAME,
        arguments: JSON.stringify(input),
      })),
      ...calls.map(({ id, output }) => ({ type: 'function_call_output', call_id: id, output })),
    ],
  },
}

export async function ask(api, said, { system, path = api.path, ...fields } = {}) {
  const messages = typeof said === 'string' ? [{ role: 'user', content: said }] : said
  const response = await fetch(process.env.ANTHROPIC_BASE_URL + path, {
    method: 'POST',
    headers: { 'content-type': 'application/json', authorization: `Bearer ${process.env.OPENAI_API_KEY}` },
    body: JSON.stringify({ model: 'scripted', ...api.body(system || undefined, messages), ...fields }),
  })
  if (!response.ok) throw new Error(`${response.status}: ${(await response.json()).error.message}`)
  if (!fields.stream) return api.read(await response.json())
  const lines = (await response.text()).split('\n').filter((line) => line.startsWith('data: {'))
  return api.readStream(lines.map((line) => JSON.parse(line.slice('data: '.length))))
}

export async function runAgent(api, { prompt, messages, state }, fields) {
  const history = [...messages]
  for (;;) {
    const { text, calls } = await ask(api, history, { system: prompt, ...fields })
    if (!calls.length) return text
    state?.calls.push(...calls.map(({ input }) => input))
    history.push(...api.follow(calls.map((call) => ({ ...call, output: '{"kettles":4,"toasters":7}' }))))
  }
}
