import { readAnthropicUsage } from '../../providers/anthropic/messages.ts'
import { textEvent } from '../../providers/content.ts'
import type { EventBody } from '../../trace/events.ts'
import { asObject, asString, type JsonObject } from '../../util/json.ts'
import { unread } from '../importer.ts'
import { has, type SessionItem } from '../session.ts'
import { stopOf, type TranscriptLine } from './lines.ts'

const ONLY_THE_ANSWER =
  'the steps, which "--output-format json" leaves out. Add --verbose, or read the transcript'

/** Joins the lines of each reply, and separates the user's requests from messages that Claude Code wrote. */
export function itemsOf(lines: TranscriptLine[]): SessionItem[] {
  const items: SessionItem[] = []
  const answered = new Set<string>()
  let reply: TranscriptLine | undefined
  const turn: TranscriptLine[] = []
  let previous: TranscriptLine | undefined
  let isAsked = false
  const hasReply = lines.some(({ response }) => response)

  for (const line of lines) {
    if (line.result && !reply && !line.result.local_command) items.push(...answerOf(line.result, line))
    if (line.result) completeLastReply(turn.splice(0), line.result)
    if (line.response) {
      for (const { name, data } of line.events) if (name === 'tool.call') answered.delete(data.id)
      // A call may be answered before the rest of its reply is written.
      if (line.replyId && line.replyId === reply?.replyId) join(reply, line)
      else {
        reply = line
        items.push(line)
        turn.push(line)
      }
    } else {
      // If the log has no other request, a summary or a client's note counts as the request.
      const countsAsRequest = hasReply && !isAsked && !reply
      const isRequest = countsAsRequest || (!line.isSummary && (!line.isMeta || isCommand(previous)))
      const events = line.events.flatMap((event): EventBody[] => {
        if (event.name === 'tool.result' && answered.size === answered.add(event.data.id).size) return []
        return event.name === 'user' && !isRequest ? textEvent('context', event.data.text) : [event]
      })
      isAsked ||= has({ events }, 'user')
      if (events.length || line.isMessage || line.end) items.push({ ...line, events })
    }
    if (line.isMessage || line.response) previous = line
  }
  return items
}

/** Whether a line is a slash command. The line after it holds the prompt that the command expands to. */
const isCommand = (line: TranscriptLine | undefined): boolean =>
  line?.events.some(({ data }) => 'text' in data && /^<command-(?:name|message)>/.test(data.text ?? '')) ??
  false

function join(reply: TranscriptLine, { events, response = {}, time }: TranscriptLine): void {
  reply.events.push(...events)
  reply.endTime = time
  // Each line repeats the usage so far, so the last one counts.
  const { usage = reply.response?.usage, stop = reply.response?.stop } = response
  reply.response = { ...reply.response, usage, stop }
}

/** The SDK emits a reply before its stop reason and output tokens are known. The result has them. */
function completeLastReply(replies: TranscriptLine[], { usage, stop_reason }: JsonObject): void {
  const last = replies.at(-1)?.response
  if (!last) return
  last.stop ??= stopOf(stop_reason)
  const counted = replies.reduce((sum, { response }) => sum + (response?.usage?.outputTokens ?? 0), 0)
  const { outputTokens } = readAnthropicUsage(asObject(usage))
  if (last.usage) last.usage.outputTokens += Math.max(0, outputTokens - counted)
}

function answerOf({ result, usage, num_turns }: JsonObject, { end }: TranscriptLine): SessionItem[] {
  if (num_turns === 0) return []
  const text = end?.status === 'incomplete' ? '' : asString(result)
  const events = [...textEvent('text', text), unread('part', ONLY_THE_ANSWER)]
  return [{ events, response: { usage: readAnthropicUsage(asObject(usage)) } }]
}
