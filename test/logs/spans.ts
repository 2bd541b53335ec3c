export const span = (second, attributes, more) => ({
  traceId: 't',
  spanId: `s${second}`,
  parentSpanId: 'root',
  name: 'work',
  startTime: 1.7e12 + second * 1000,
  endTime: 1.7e12 + second * 1000 + 500,
  attributes,
  ...more,
})
export const text = (content) => ({ type: 'text', content })
export const user = (content) => ({ role: 'user', parts: [text(content)] })
export const assistant = (...parts) => ({
  role: 'assistant',
  parts: parts.map((part) => (part.type ? part : text(part))),
})
export const call = (id, name = 'get_order') => ({ type: 'tool_call', id, name, arguments: { id: 'A-1' } })
export const result = (id, response) => ({
  role: 'tool',
  parts: [{ type: 'tool_call_response', id, response }],
})
export const CHAT = {
  'gen_ai.operation.name': 'chat',
  'gen_ai.usage.input_tokens': 10,
  'gen_ai.usage.output_tokens': 5,
}
export const messages = (input, output) => ({
  'gen_ai.input.messages': JSON.stringify(input),
  'gen_ai.output.messages': output && JSON.stringify([output]),
})
export const chat = (second, input, output, more) =>
  span(second, { ...CHAT, ...messages(input, output) }, more)
export const tool = (second, attributes, more) =>
  span(
    second,
    { 'gen_ai.operation.name': 'execute_tool', 'gen_ai.tool.name': 'get_order', ...attributes },
    more,
  )

export const ASKED = [user('Where is order A-1?')]
export const ANSWER = assistant('Your tracking number is ZX81420977.')
