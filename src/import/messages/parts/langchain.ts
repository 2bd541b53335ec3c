import { contentText, parseArguments, textEvent } from '../../../providers/content.ts'
import { callEvent, resultEvent } from '../../../providers/replies.ts'
import type { EventBody } from '../../../trace/events.ts'
import { asObject, asString, type JsonObject } from '../../../util/json.ts'
import type { PartFormat } from '../format.ts'
import { oneOf, present, shaped, text, usual, word } from '../shape.ts'

/** LangChain's standard content blocks, and those that its integrations add. */
export const langChainParts: PartFormat = {
  knows: shaped(
    { type: oneOf('reasoning'), reasoning: usual(text) },
    { type: oneOf('reasoning_content'), reasoningText: shaped({ text }) },
    { type: oneOf('reasoning_content'), reasoning_content: shaped({ text }) },
    { type: oneOf('tool_call', 'server_tool_call'), name: word, args: present },
    { type: oneOf('server_tool_call_result', 'server_tool_result'), output: usual() },
    { type: oneOf('text-plain'), text },
    { type: oneOf('video', 'media') },
  ),
  read: (role, parts) =>
    parts.flatMap((part) =>
      readBlock(part, role === 'assistant' ? 'text' : role === 'user' ? role : 'prompt'),
    ),
}

function readBlock(block: JsonObject, speaker: 'text' | 'user' | 'prompt'): EventBody[] {
  const type = asString(block.type)
  if (type.startsWith('reasoning')) {
    const thought = asString(block.reasoning ?? asObject(block.reasoningText ?? block.reasoning_content).text)
    return [{ name: 'thinking', data: { text: thought, ...(!thought && { redacted: true }) } }]
  }
  if (type.endsWith('tool_call'))
    return [
      callEvent(asString(block.id), asString(block.name), parseArguments(block.args), type !== 'tool_call'),
    ]
  if (type.endsWith('_result'))
    return [
      resultEvent(asString(block.toolCallId ?? block.tool_call_id), block.output, block.status === 'error'),
    ]
  return textEvent(speaker, type === 'text-plain' ? contentText([block]) : '[file]')
}
