import { anthropicMessages, readAnthropicUsage } from '../../providers/anthropic/messages.ts'
import { contentText, textEvent } from '../../providers/content.ts'
import type { EventBody, StopReason } from '../../trace/events.ts'
import { asObject, asString, isObject, type Json, type JsonObject, textOf } from '../../util/json.ts'
import { timeOf, unread } from '../importer.ts'
import { readContent } from '../messages/content.ts'
import {
  BROKE_OFF,
  type SessionItem,
  unknownLine,
  unreadLine,
  withOneRequest,
  withoutNotes,
} from '../session.ts'
import { readAttachment, wordsOf } from './attachments.ts'

/** One line of a transcript, or one message of the Agent SDK. */
export interface TranscriptLine extends SessionItem {
  where: string
  /** Shared by the lines of one reply, which has a line for each of its blocks. */
  replyId?: string
  /** True for a user message that Claude Code wrote itself. */
  isMeta?: boolean
  /** True for a compaction's summary of the earlier turns. */
  isSummary?: boolean
  /** For a `queue-operation` line, the operation, such as `enqueue`. */
  queued?: string
  /** The record of a `result` line. The Agent SDK ends each turn with one. */
  result?: JsonObject
}

/** Line types whose messages only repeat other lines. */
const COPIES = /^(?:api-request.*|progress|stream_event|last-prompt|control_.*)$/
const NOTE_TAGS =
  /^(?:system-reminder|local-command-\w+|bash-\w+|ide_\w+|task-notification|[\w-]+-hook|command-(?:name|message|args))$/
const INTERRUPTION = '[Request interrupted by user'
/** The fields of `system` lines that reach the model, by subtype. */
const SHOWN_FIELDS = new Map([
  ['local_command', 'content'],
  ['local_command_output', 'content'],
  ['task_notification', 'summary'],
  ['hook_response', 'output'],
  ['memory_recall', 'memories'],
])

export const isSpoken = ({ type }: JsonObject): boolean => type === 'user' || type === 'assistant'

export function readLine(record: JsonObject, where: string): TranscriptLine {
  return { where, ...readContentOf(record, where), time: timeOf(record.timestamp) }
}

function readContentOf(record: JsonObject, where: string): Omit<TranscriptLine, 'where'> {
  const { type, subtype, attachment } = record
  if (isSpoken(record)) {
    const { content } = asObject(record.message)
    if (typeof content !== 'string' && !Array.isArray(content))
      return unreadLine(where, `is a damaged ${type} line: it has no "message" with "content"`)
    if (
      typeof content === 'string' &&
      /^\[\{"(?:type|tool_use_id)":/.test(content) &&
      content.includes('"tool_')
    )
      return unreadLine(where, `is a damaged ${type} line: its blocks are written as text`)
    return type === 'user' ? readUser(record, content) : readAssistant(record, content)
  }
  if (isObject(attachment)) return readAttachment(attachment, record.rendered)
  if (type === 'attachment') return unreadLine(where, 'is a damaged attachment line: it has no "attachment"')
  if (type === 'result') return { events: [], result: record, end: endOf(record) }
  if (type === 'queue-operation')
    return { events: readUser(record, record.content ?? []).events, queued: asString(record.operation) }
  if (type === 'fork-context-ref')
    return { events: [unread('task', 'the conversation that this agent was forked from')] }
  const shown = type === 'system' && SHOWN_FIELDS.get(asString(subtype))
  if (shown) return { events: textEvent('context', wordsOf(record[shown]).join('\n')) }
  const [unknown] = COPIES.test(asString(type)) ? [] : unknownLine(record, where, 'num_turns' in record)
  return unknown ?? { events: [] }
}

function readUser(record: JsonObject, content: Json): Omit<TranscriptLine, 'where'> {
  const isWarmUp = record.isSidechain === true && content === 'Warmup'
  const isMeta = record.isMeta === true || record.isSynthetic === true || isWarmUp
  const isSummary = record.isCompactSummary === true
  let end: SessionItem['end']
  const events = [content].flat().flatMap((block) =>
    readContent('user', block).flatMap((event): EventBody[] => {
      if (event.name !== 'user') return [event]
      const { text } = event.data
      if (text.startsWith(INTERRUPTION)) end = BROKE_OFF
      if (text.startsWith(INTERRUPTION) || text.startsWith('Caveat: The messages below'))
        return textEvent('context', text)
      // A slash command that prompts the model starts with this tag. A local command starts with <command-name>.
      return text.startsWith('<command-message>') ? [event] : withoutNotes(text, NOTE_TAGS)
    }),
  )
  return { events: withOneRequest(events), isMessage: true, isMeta, isSummary, end }
}

function readAssistant(record: JsonObject, content: Json): Omit<TranscriptLine, 'where'> {
  const { id, model, usage, stop_reason } = asObject(record.message)
  const isError = record.isApiErrorMessage === true || record.is_api_error_message === true
  // The client logs its own notices and API errors as assistant messages.
  if (isError || model === '<synthetic>') {
    const isOutage = isError || Boolean(record.error) || contentText(content).startsWith('API Error')
    return { events: [], isMessage: true, end: isOutage ? BROKE_OFF : undefined }
  }
  return {
    events: readContent('assistant', content),
    replyId: textOf(id ?? ''),
    response: {
      model: asString(model) || undefined,
      usage: isObject(usage) ? readAnthropicUsage(usage) : undefined,
      stop: stopOf(stop_reason),
    },
  }
}

export const stopOf = (reason: Json | undefined): StopReason | undefined =>
  anthropicMessages.readReply({ content: [], stop_reason: reason })?.stop

function endOf({ subtype, is_error, structured_output }: JsonObject): SessionItem['end'] {
  if (subtype === 'error_max_turns') return { status: 'max_turns' }
  if (is_error === true || asString(subtype).startsWith('error')) return BROKE_OFF
  if (structured_output === undefined || structured_output === null) return undefined
  return { status: 'completed', output: textOf(structured_output) }
}
