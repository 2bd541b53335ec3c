import { asObject, asString, type Json } from '../../util/json.ts'
import { requestIn } from '../calls/bodies.ts'
import { decoded } from '../fields.ts'
import { idOf } from '../importer.ts'
import { readResponse } from '../messages.ts'
import { responseOf } from './gen-ai.ts'
import type { Convention } from './span.ts'

/** Google's Agent Development Kit, which logs Gemini's requests and replies whatever the model. */
export const adk: Convention = ({ name, attributes }) => {
  const field = (key: string): Json | undefined => {
    const value = attributes[`gcp.vertex.agent.${key}`]
    // ADK writes "{}" when content capture is off.
    return value === '{}' ? undefined : decoded(value)
  }
  const tool = asString(attributes['gen_ai.tool.name'])
  if (tool === '(merged tools)' || name === 'execute_tool (merged)') return { kind: 'other' }
  if (tool && 'gcp.vertex.agent.tool_call_args' in attributes)
    return {
      kind: 'tool',
      // Ids that ADK generates itself appear in no request, so they are dropped.
      callId: idOf(attributes['gen_ai.tool.call.id'])?.replace(/^(?:adk-|<not).*/, '') || undefined,
      name: tool,
      input: field('tool_call_args') ?? {},
      output: field('tool_response'),
    }
  if (name !== 'call_llm' && !field('llm_request')) return undefined

  const reply = asObject(field('llm_response'))
  const candidate = { content: reply.content, finishReason: reply.finishReason ?? reply.finish_reason }
  const { usage, ...response } = responseOf(attributes)
  const said = reply.content
    ? readResponse({ candidates: [candidate], usageMetadata: reply.usageMetadata ?? reply.usage_metadata })
    : []
  return {
    kind: 'model',
    request: requestIn(field('llm_request')),
    reply: said.map((message) => ({
      ...message,
      response: { ...message.response, ...(usage && { usage }) },
    })),
    response: { ...response, usage },
    fix: 'Set ADK_CAPTURE_MESSAGE_CONTENT_IN_SPANS=true',
  }
}
