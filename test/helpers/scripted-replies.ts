// Replies for `startModel` in shapes that it does not write by itself.

export const json = (body, status = 200, headers = {}) => ({
  raw: (response) =>
    response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body)),
})

export const events = (...list) => ({
  raw: (response) =>
    response
      .writeHead(200, { 'content-type': 'text/event-stream' })
      .end(
        list.map((data) => `data: ${typeof data === 'string' ? data : JSON.stringify(data)}\n\n`).join(''),
      ),
})

/** A stream of OpenAI Responses. `items` come before the text and the calls. */
export function responsesStream({ thinking, text, calls = [], items = [] }) {
  const summary = [{ type: 'summary_text', text: thinking }]
  const content = [{ type: 'output_text', text, annotations: [] }]
  const output = [
    ...(thinking ? [{ type: 'reasoning', id: 'rs_1', summary, encrypted_content: 'sealed' }] : []),
    ...items,
    ...(text ? [{ type: 'message', id: 'msg_1', role: 'assistant', status: 'completed', content }] : []),
    ...calls.map(([name, input], index) => ({
      type: 'function_call',
      id: `fc_${index}`,
      call_id: `call_${index}`,
      name,
      arguments: JSON.stringify(input),
    })),
  ]
  const deltas = (name, whole) =>
    (whole?.match(/.{1,4}/g) ?? []).map((delta) => ({ type: `response.${name}.delta`, delta }))
  const usage = { input_tokens: 100, output_tokens: 20, total_tokens: 120 }
  return events(...deltas('reasoning_summary_text', thinking), ...deltas('output_text', text), {
    type: 'response.completed',
    response: { id: 'resp_1', object: 'response', status: 'completed', output, usage },
  })
}
