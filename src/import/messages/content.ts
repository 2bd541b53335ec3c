import { joinTexts } from '../../providers/replies.ts'
import type { EventBody } from '../../trace/events.ts'
import { asObject, asObjects, type Json } from '../../util/json.ts'
import { type PartFormat, type Role, unknownPart } from './format.ts'
import { aiSdkParts } from './parts/ai-sdk.ts'
import { anthropicParts } from './parts/anthropic.ts'
import { converseParts } from './parts/converse.ts'
import { geminiParts } from './parts/gemini.ts'
import { langChainParts } from './parts/langchain.ts'
import { openaiParts } from './parts/openai.ts'

const FORMATS: PartFormat[] = [
  openaiParts,
  anthropicParts,
  aiSdkParts,
  converseParts,
  geminiParts,
  langChainParts,
]

/** Reads a message's text or parts, in any provider's format. Frameworks mix formats in one message. */
export function readContent(role: Role, content: Json | undefined): EventBody[] {
  if (content === undefined || content === null) return []
  const parts = [content]
    .flat()
    .map((part) => (typeof part === 'string' ? { type: 'text', text: part } : part))
  const common = FORMATS.find(({ knows }) => parts.every(knows))
  if (common) return common.read(role, asObjects(parts))
  return joinTexts(
    parts.flatMap(
      (part) => FORMATS.find(({ knows }) => knows(part))?.read(role, [asObject(part)]) ?? unknownPart(part),
    ),
  )
}
