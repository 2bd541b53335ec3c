import { contentText, textEvent } from '../../providers/content.ts'
import { asObjects, asString, isObject, type Json, type JsonObject, textOf } from '../../util/json.ts'
import { readContent } from '../messages/content.ts'
import { type SessionItem, withOneRequest } from '../session.ts'

/** Reads content that Claude Code adds to the conversation itself: files, reminders and hook output. */
export function readAttachment(attachment: JsonObject, rendered: Json | undefined): SessionItem {
  const { type, systemPrompt, files, prompt, commandMode = 'prompt', data } = attachment
  if (type === 'max_turns_reached') return { events: [], end: { status: 'max_turns' } }
  if (type === 'structured_output') return { events: [], end: { status: 'completed', output: textOf(data) } }
  if (type === 'prompt_snapshot') return { events: textEvent('prompt', wordsOf(systemPrompt).join('\n\n')) }
  // CLAUDE.md and similar files.
  const instructions = type === 'instructions' ? asObjects(files).map(({ content }) => asString(content)) : []
  if (instructions.some(Boolean)) return { events: instructions.flatMap((text) => textEvent('prompt', text)) }
  // A message that the user typed while the agent was working.
  if (type === 'queued_command' && commandMode === 'prompt' && prompt && !attachment.isMeta)
    return { events: withOneRequest(readContent('user', prompt)) }
  // Later versions also log, in `rendered`, the text that the model was shown.
  const shown = asObjects(rendered).map(({ content }) => contentText(content))
  return { events: textEvent('context', (shown.some(Boolean) ? shown : wordsOf(attachment)).join('\n')) }
}

/** Every string and number in a value. Attachments come in dozens of kinds, each with its own fields. */
export function wordsOf(value: Json | undefined): string[] {
  if (Array.isArray(value)) return value.flatMap(wordsOf)
  if (!isObject(value)) return typeof value === 'string' || typeof value === 'number' ? [String(value)] : []
  if (value.type === 'image') return ['[image]']
  if (value.type === 'pdf' || value.type === 'document') return ['[document]']
  return Object.entries(value).flatMap(([key, child]) => (key === 'type' ? [] : wordsOf(child)))
}
