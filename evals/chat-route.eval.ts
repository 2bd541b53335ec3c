import { defineEval } from 'tracegate'
import { expect } from 'vitest'
import { POST } from './agents/chat-route.ts'

defineEval('chat route', {
  agent: ({ uiMessages: messages }) =>
    POST(new Request('http://localhost/api/chat', { method: 'POST', body: JSON.stringify({ messages }) })),
  tasks: [
    { name: 'approved', input: 'Cancel booking B-2041.', approve: true },
    // A known failure: the model says that the booking is cancelled all the same.
    { name: 'denied', input: 'Cancel booking B-2041.', approve: false, fails: true },
  ],
  assert({ trace, task }) {
    expect(trace).toHaveCalledTool('cancel_booking', { booking: 'B-2041' })
    expect(trace.toolCalls[0]?.isError).toBe(!task.approve)
    expect(trace).not.toHavePattern('hallucination')
  },
})
