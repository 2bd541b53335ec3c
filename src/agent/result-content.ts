// Reads the lists of parts that MCP servers and the Anthropic SDK's runnable tools return.
import type { Attachment } from '../providers/api.ts'
import { contentText } from '../providers/content.ts'
import {
  asObject,
  asObjects,
  asString,
  canonicalJson,
  type Json,
  type JsonObject,
  tryParseJson,
} from '../util/json.ts'
import { mediaTypeOf } from '../util/media.ts'

/** The attachment types that every model API accepts. */
const SHOWN_TYPE = /^(?:image\/(?:png|jpeg|gif|webp)|application\/pdf)$/
const TEXT_TYPE = /^text\/|[/+](?:json|xml|yaml)\b/

export function attachmentsOf(content: Json | undefined): Attachment[] {
  return asObjects(content).flatMap((part) => {
    const holder = asObject(part.resource ?? part.source ?? part)
    const data = asString(holder.data ?? holder.blob)
    const mediaType = mediaTypeOf(data) ?? asString(holder.mimeType ?? holder.media_type)
    return data && SHOWN_TYPE.test(mediaType) ? { mediaType, data } : []
  })
}

/** An MCP result as the trace holds it and the model reads it. */
export function mcpOutput({ content, structuredContent }: JsonObject): Json {
  const texts = Array.isArray(content) ? content.map(partText) : [contentText(content)]
  if (structuredContent === undefined || structuredContent === null) return texts.join('\n')
  // Drop text that only repeats the structured content. Some servers repeat all of it, and some only a field.
  const values = Object.values(asObject(structuredContent))
  const known = new Set([structuredContent, ...values, ...values.flat()].map((value) => canonicalJson(value)))
  const isNew = (text: string): boolean =>
    text.trim() !== '' && ![text, tryParseJson(text) ?? text].some((form) => known.has(canonicalJson(form)))
  const text = texts.filter(isNew).join('\n')
  return text ? { text, structuredContent } : structuredContent
}

function partText(part: Json): string {
  const { uri, mimeType, blob } = asObject(asObject(part).resource)
  if (typeof blob !== 'string') return contentText([part])
  const bytes = Buffer.from(blob, 'base64')
  const label = `[${asString(uri)}: ${asString(mimeType) || 'binary data'}, ${bytes.length} bytes]`
  return TEXT_TYPE.test(asString(mimeType)) ? `${label}\n${bytes}` : label
}
