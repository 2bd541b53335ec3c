import { anthropicMessages } from '../../../providers/anthropic/messages.ts'
import { unread } from '../../importer.ts'
import { COMPACTED, type PartFormat } from '../format.ts'
import { anything, like, oneOf, shaped, text, usual, word } from '../shape.ts'

export const anthropicParts: PartFormat = {
  knows: shaped(
    { type: oneOf('text'), text },
    { type: oneOf('thinking'), thinking: text },
    { type: like(/^(?:server_|mcp_)?tool_use$/), name: word, input: usual(), caller: anything },
    { type: like(/tool_result$/), tool_use_id: text, content: usual(), cache_control: anything },
    { type: oneOf('redacted_thinking', 'image', 'document', 'search_result', 'container_upload') },
    { type: oneOf('compaction', 'fallback', 'mcp_tool_listing', 'tool_addition', 'tool_removal') },
  ),
  read: (role, content) => [
    ...(content.some(({ type }) => type === 'compaction') ? [unread('content', COMPACTED)] : []),
    ...anthropicMessages.conversation.readMessage({ role, content }),
  ],
}
