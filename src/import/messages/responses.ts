import { openaiResponses } from '../../providers/openai/responses.ts'
import type { EventBody } from '../../trace/events.ts'
import { asString, type JsonObject } from '../../util/json.ts'
import { unread } from '../importer.ts'
import { readContent } from './content.ts'
import { COMPACTED, type MessageFormat, type Said, unknownMessage } from './format.ts'
import { anything, like, listOf, oneOf, optional, present, shaped, text, usual, word } from './shape.ts'

const ITEM = /_call$|_call_output$|^reasoning$|^item_reference$|^compaction$|^program(?:_output)?$/
/** Item types with no content for the trace. An approved call follows as a separate item. */
const UNSPOKEN =
  /^mcp_(?:list_tools|approval_request|approval_response)$|^(?:additional_tools|compaction_trigger)$/
const pieces = listOf(shaped({ text }))

const isInOrder = shaped(
  {
    type: oneOf('reasoning'),
    summary: usual(pieces),
    content: optional(pieces),
    encrypted_content: anything,
  },
  { type: oneOf('function_call', 'mcp_call'), name: word, arguments: present },
  { type: oneOf('custom_tool_call'), name: word, input: text },
  { type: oneOf('computer_call', 'shell_call', 'local_shell_call'), action: present },
  { type: oneOf('computer_call'), actions: present },
  { type: oneOf('apply_patch_call'), operation: present },
  { type: oneOf('web_search_call'), action: usual(), status: usual(), results: anything },
  { type: like(/^(?:file_search|tool_search|code_interpreter|image_generation)_call$/) },
  { type: like(/_call_output$/), output: usual(), caller: anything },
)

/** An item of OpenAI Responses. */
export const responsesItem: MessageFormat = {
  recognizes: ({ type, role, content }) =>
    role
      ? role === 'assistant' && type === 'message' && present(content)
      : ITEM.test(asString(type)) || UNSPOKEN.test(asString(type)) || type === 'tool_search_output',
  read: readItem,
}

export function readItem(item: JsonObject): Said[] {
  const { type, id, code, tools, result, output } = item
  const said = (isFromModel: boolean, events: EventBody[]): Said[] => [{ isFromModel, events, isItem: true }]
  if (UNSPOKEN.test(asString(type))) return []
  if (type === 'message' && present(item.content)) return said(true, readContent('assistant', item.content))
  if (type === 'compaction') return said(false, [unread('content', COMPACTED)])
  if (type === 'item_reference') {
    const of = asString(id).startsWith('rs_') ? 'thinking' : 'part'
    return said(true, [unread(of, 'an item is only referred to by its id. Log the replies too')])
  }
  if (type === 'program') return readItem({ ...item, type: 'custom_tool_call', name: type, input: code })
  if (type === 'program_output')
    return readItem({ ...item, type: 'function_call_output', output: result ?? output })
  if (type === 'tool_search_output')
    return item.call_id ? readItem({ ...item, type: 'function_call_output', output: tools }) : []

  const { isFromModel, readMessage } = openaiResponses.conversation
  return isInOrder(item)
    ? said(isFromModel(item), readMessage(item))
    : unknownMessage(item, isFromModel(item))
}
