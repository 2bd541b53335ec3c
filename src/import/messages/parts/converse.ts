import { converse } from '../../../providers/bedrock/converse.ts'
import type { PartFormat } from '../format.ts'
import { anything, listOf, optional, present, type Shape, shaped, text, usual, word } from '../shape.ts'

const having = (...names: string[]): Shape[] => names.map((name) => ({ [name]: present }))
const CONTENT = [{ text }, ...having('image', 'document', 'audio', 'video', 'searchResult')]
const words = shaped({ text })

export const converseParts: PartFormat = {
  knows: shaped(
    ...[
      ...CONTENT,
      { toolUse: shaped({ toolUseId: text, name: word, input: usual() }) },
      {
        toolResult: shaped({ toolUseId: text, content: listOf(shaped(...CONTENT, ...having('json'))) }),
      },
      { reasoningContent: shaped({ reasoningText: words }, ...having('redactedContent')) },
      { citationsContent: shaped({ content: usual(listOf(words)), citations: anything }) },
      { guardContent: shaped({ text: words }, ...having('image')) },
      ...having('cachePoint', 'toolAddition', 'toolRemoval'),
      // A Converse block is identified by its only field, and never has a `type`.
    ].map((shape) => ({ type: optional(() => false), thought: optional(() => false), ...shape })),
  ),
  read: (role, content) => converse.conversation.readMessage({ role, content }),
}
