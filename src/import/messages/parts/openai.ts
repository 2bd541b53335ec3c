import { openaiChat } from '../../../providers/openai/chat.ts'
import type { PartFormat } from '../format.ts'
import { like, listOf, oneOf, optional, present, shaped, text } from '../shape.ts'

const words = { type: optional(oneOf('text', 'input_text', 'output_text')), text }

export const openaiParts: PartFormat = {
  knows: shaped(
    // Leave parts with `citations` to Anthropic's reader, which joins the pieces of a sentence,
    // and those with `thought` to Gemini's.
    { ...words, citations: (value) => !present(value), thought: (value) => !value },
    { type: oneOf('refusal'), refusal: text },
    { type: like(/^(?:input_|output_)?(?:image|image_url|audio|file)$/) },
    { type: oneOf('thinking'), thinking: listOf(shaped(words)) },
  ),
  read: (role, content) => openaiChat.conversation.readMessage({ role, content }),
}
