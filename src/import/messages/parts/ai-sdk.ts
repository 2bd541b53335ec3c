import { languageModel } from '../../../providers/ai-gateway/language-model.ts'
import { asString, type JsonObject, textOf } from '../../../util/json.ts'
import { unread } from '../../importer.ts'
import { COMPACTED, type PartFormat } from '../format.ts'
import { anything, like, oneOf, present, shaped, text, usual, word } from '../shape.ts'

const call = { type: oneOf('tool-call'), toolCallId: text, toolName: word }
const result = { type: oneOf('tool-result'), toolCallId: text, input: anything, args: anything }

/** The parts of the AI SDK's model messages, and of a step's `content`. Version 4 has `args` and `result`. */
export const aiSdkParts: PartFormat = {
  knows: shaped(
    { type: oneOf('text', 'reasoning'), text },
    { ...call, input: usual() },
    { ...call, args: present },
    { ...result, output: usual() },
    { ...result, result: present },
    { type: oneOf('tool-error'), toolCallId: text, error: usual(), input: anything },
    { type: oneOf('image', 'file', 'redacted-reasoning', 'reasoning-file', 'source') },
    { type: oneOf('custom'), kind: like(/\.(?:message_start|fallback|container_upload|compaction)$/) },
    { type: like(/^tool-approval-(?:request|response)$/) },
  ),
  read: (role, parts) => [
    ...(parts.some(({ kind }) => like(/compaction$/)(kind)) ? [unread('content', COMPACTED)] : []),
    ...parts
      .filter(isLostError)
      .map(({ toolName }) => unread('content', `the error of ${asString(toolName)} was saved as {}`)),
    ...languageModel.conversation.readMessage({ role, content: parts.map(asSent) }),
  ],
}

const isLostError = ({ type, error }: JsonObject): boolean => type === 'tool-error' && textOf(error) === '{}'

const isWrapped = shaped(
  { type: like(/^(?:error-)?(?:text|json)$|^content$/), value: (value) => value !== undefined },
  { type: oneOf('execution-denied') },
)

/** Converts a part to the form in which the SDK sends it to a provider. */
function asSent(part: JsonObject): JsonObject {
  const { type, args, output, result, error, ...rest } = part
  if (type === 'tool-call') return { input: args, ...part }
  if (type === 'tool-result') return isWrapped(output) ? part : { ...rest, type, result: output ?? result }
  if (type === 'tool-error') return { ...rest, type: 'tool-result', result: error, isError: true }
  if (type === 'redacted-reasoning') return { type: 'reasoning' }
  if (type === 'image') return { type: 'file', mediaType: 'image' }
  return type === 'file' ? { mediaType: part.mimeType, ...part } : part
}
