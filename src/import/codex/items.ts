import { contentText, textEvent } from '../../providers/content.ts'
import type { EventBody } from '../../trace/events.ts'
import { asObject, asObjects, asString, type Json, type JsonObject } from '../../util/json.ts'
import { unread } from '../importer.ts'
import { readContent } from '../messages/content.ts'
import { unknownMessage } from '../messages/format.ts'
import { readMessage, type Said } from '../messages.ts'
import { withOneRequest, withoutNotes } from '../session.ts'

/** Item types to skip. The log still has the turns that a compaction replaced, and snapshots only undo edits. */
const UNSPOKEN =
  /^(?:(?:context_)?compaction(?:_summary)?|ghost_snapshot|configuration_update|additional_tools)$/
const NOTE_TAGS =
  /^(?:environment_context|turn_aborted|subagent_notification|user_(?:shell_command|action)|skill|\w+_(?:context|plugins|prompt))$/
const INSTRUCTIONS = /^\s*(?:<user_instructions>|# AGENTS\.md instructions)/

/** Reads an item of OpenAI Responses, or one of the few that Codex adds. */
export function readCodexItem(given: JsonObject): Said[] {
  const { internal_chat_message_metadata_passthrough: notes, ...item } = given
  if (UNSPOKEN.test(asString(item.type))) return []
  if (item.type === 'agent_message') return [{ isFromModel: false, events: fromAnotherAgent(item) }]
  if (item.role && !Array.isArray(item.content)) return unknownMessage(item)
  if (item.role !== 'user' || !Array.isArray(item.content)) return readMessage(item)
  const kinds = [asObject(notes).content_item_kinds].flat()
  const events = item.content.flatMap((part, index) => readUserPart(part, asString(kinds[index])))
  return [{ isFromModel: false, events: withOneRequest(events) }]
}

/** Codex sends its own notes as user messages. Later versions label each part with a `kind`. */
function readUserPart(part: Json, kind: string): EventBody[] {
  return readContent('user', part).flatMap((event) => {
    if (event.name !== 'user' || kind.startsWith('user.')) return [event]
    const { text } = event.data
    if (INSTRUCTIONS.test(text)) return textEvent('prompt', text)
    return kind.includes('.') ? textEvent('context', text) : withoutNotes(text, NOTE_TAGS)
  })
}

export function fromAnotherAgent({ content, encrypted_content }: JsonObject): EventBody[] {
  const parts = asObjects(content).filter(({ type }) => type !== 'encrypted_content')
  const isSealed = Boolean(encrypted_content) || parts.length < asObjects(content).length
  return [
    ...textEvent('context', contentText(Array.isArray(content) ? parts : content)),
    ...(isSealed ? [unread('task', "another agent's message, which is encrypted")] : []),
  ]
}
