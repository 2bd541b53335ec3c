/** A logged conversation in which the agent looks an order up, and then gives `answer`. */
export const orderMessages = (answer) => [
  { role: 'user', content: 'Where is order A-1001?' },
  {
    role: 'assistant',
    tool_calls: [{ id: 'c', function: { name: 'get_order', arguments: '{"id":"A-1001"}' } }],
  },
  { role: 'tool', tool_call_id: 'c', content: '{"status":"shipped"}' },
  { role: 'assistant', content: answer },
]
