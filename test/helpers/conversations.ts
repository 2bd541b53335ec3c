import { Conversations } from '../../src/conversations/conversations.ts'
import { readRequest } from '../../src/conversations/request.ts'
import { apiNamed } from '../../src/providers/providers.ts'
import { viewRun } from '../../src/trace/view.ts'

export const text = (text) => [{ name: 'text', data: { text } }]
export const call = (id, name, input = {}) => ({ name: 'tool.call', data: { id, name, input } })

/** `send` lets a request leave, and returns the function that gives it its reply. */
export function recording(api) {
  const conversations = new Conversations()
  const events = []
  const format = apiNamed(api).conversation
  const send = (request, inputs = ['Go'], role = 'agent') => {
    const finish = conversations.sent({ read: () => readRequest(format, request), role, inputs })
    return (blocks) => {
      for (const event of finish({ stop: 'end' }, blocks)) events.push({ ts: 0, ...event })
    }
  }
  return { send, events, view: () => viewRun(events) }
}

export const chat = (system, ...messages) => ({
  messages: [{ role: 'system', content: system }, ...messages],
})
export const user = (content) => ({ role: 'user', content })
export const calling = (id, name, input = {}) => ({
  role: 'assistant',
  tool_calls: [{ id, function: { name, arguments: JSON.stringify(input) } }],
})
export const result = (id, content) => ({ role: 'tool', tool_call_id: id, content })
