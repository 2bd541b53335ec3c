import { asObjects, textOf } from '../../util/json.ts'
import { requestIn } from '../calls/bodies.ts'
import { decoded } from '../fields.ts'
import { readMessage } from '../messages.ts'
import { responseOf } from './gen-ai.ts'
import type { Convention } from './span.ts'

/** Mozilla's any-agent, which logs only the first request of a run. */
export const anyAgent: Convention = ({ attributes }) => {
  const output = attributes['gen_ai.output']
  if (attributes['gen_ai.operation.name'] !== 'call_llm' || output === undefined) return undefined
  const calls = asObjects(decoded(output)).filter((call) => call['tool.name'])
  const tool_calls = calls.map((call) => ({
    function: { name: call['tool.name'], arguments: call['tool.args'] },
  }))
  const request = requestIn(attributes['gen_ai.input.messages'])
  return {
    kind: 'model',
    request,
    isContinuation: !request.length,
    reply: readMessage({ role: 'assistant', content: calls.length ? null : textOf(output), tool_calls }),
    response: responseOf(attributes),
  }
}
