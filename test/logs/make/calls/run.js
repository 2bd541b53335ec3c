// The run that every sample in this folder's script holds, and that the tests also capture directly.
export const PROMPT = 'You are a support agent. Look orders up before you answer.'
export const TASK = 'Where are orders A-1001 and B-2002?'
export const ANSWER = 'Both have shipped. The tracking number of A-1001 is ZX81420977.'
export const TOOL = {
  name: 'get_order',
  description: 'Looks an order up.',
  parameters: { type: 'object', properties: { id: { type: 'string' } }, required: ['id'] },
}
export const CALLS = [
  [TOOL.name, { id: 'A-1001' }],
  [TOOL.name, { id: 'B-2002' }],
]
export const getOrder = async ({ id }) => ({ id, status: 'shipped' })

const CLERK = 'You are the warehouse clerk. Answer in one sentence.'

/** For the scripted server. The tracking number is invented. */
export function script({ system, input, results }) {
  if (system === CLERK) return `Order ${input} has shipped.`
  return results.length ? ANSWER : { text: 'I will look them up.', calls: CALLS }
}

/** With the AI SDK. In a `team`, the tool asks a second agent. */
export async function withAiSdk({ ai, model, streams, team, ...options }) {
  const ask = async ({ id }) => (await ai.generateText({ model, system: CLERK, prompt: id, ...options })).text
  const result = await (streams ? ai.streamText : ai.generateText)({
    model,
    system: PROMPT,
    prompt: TASK,
    tools: {
      [TOOL.name]: ai.tool({
        description: TOOL.description,
        inputSchema: ai.jsonSchema(TOOL.parameters),
        execute: team ? ask : getOrder,
      }),
    },
    stopWhen: ai.stepCountIs(3),
    ...options,
  })
  await result.consumeStream?.()
  return result.text
}

export async function withOpenAI(client, runTool = getOrder) {
  const messages = [
    { role: 'system', content: PROMPT },
    { role: 'user', content: TASK },
  ]
  for (;;) {
    const tools = [{ type: 'function', function: TOOL }]
    const { choices } = await client.chat.completions.create({
      model: 'scripted',
      messages: [...messages],
      tools,
    })
    const [{ message }] = choices
    if (!message.tool_calls) return message.content
    messages.push(message)
    for (const { id, function: call } of message.tool_calls) {
      const content = JSON.stringify(await runTool(JSON.parse(call.arguments)))
      messages.push({ role: 'tool', tool_call_id: id, content })
    }
  }
}

export async function withAnthropic(client, streams) {
  const messages = [{ role: 'user', content: TASK }]
  const tools = [{ name: TOOL.name, description: TOOL.description, input_schema: TOOL.parameters }]
  for (;;) {
    const request = { model: 'scripted', max_tokens: 100, system: PROMPT, messages: [...messages], tools }
    const { content } = await (streams
      ? client.messages.stream(request).finalMessage()
      : client.messages.create(request))
    const results = []
    for (const { id, input } of content.filter(({ type }) => type === 'tool_use'))
      results.push({ type: 'tool_result', tool_use_id: id, content: JSON.stringify(await getOrder(input)) })
    if (!results.length) return content[0].text
    messages.push({ role: 'assistant', content }, { role: 'user', content: results })
  }
}
