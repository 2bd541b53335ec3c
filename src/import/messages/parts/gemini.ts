import { contents } from '../../../providers/gemini/contents.ts'
import { field } from '../../../providers/gemini/request.ts'
import { isObject } from '../../../util/json.ts'
import type { PartFormat } from '../format.ts'
import { type FieldCheck, present, shaped, strangersIn, text, usual, word } from '../shape.ts'

const KINDS: [name: string, check: FieldCheck][] = [
  ['text', text],
  ['functionCall', shaped({ name: word, args: usual() })],
  ['functionResponse', shaped({ name: word, response: usual() })],
  ['executableCode', shaped({ code: text })],
  ['codeExecutionResult', shaped({ output: usual(text), outcome: text })],
  ['toolCall', isObject],
  ['toolResponse', isObject],
  ['inlineData', present],
  ['fileData', present],
]

export const geminiParts: PartFormat = {
  knows: (part) =>
    isObject(part) &&
    !present(part.type) &&
    // A part may hold nothing but a signature.
    (KINDS.some(([name, check]) => check(field(part, name))) ||
      (present(field(part, 'thoughtSignature')) && !strangersIn(part, []).length)),
  read: (role, parts) => contents.readMessage({ role: role === 'assistant' ? 'model' : role, parts }),
}
