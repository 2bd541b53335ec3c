import { anthropicMessages, readAnthropicUsage } from '../providers/anthropic/messages.ts'
import type { DataOf, EventBody } from '../trace/events.ts'
import { asObject, asString, isObject, type JsonObject } from '../util/json.ts'
import { append, type Imported, type Importer, idOf, timeOf } from './importer.ts'

const SESSION_FIELDS = ['sessionId', 'session_id', 'uuid', 'leafUuid', 'messageId']

interface Chain {
  trace: Imported
  messages: number
  /** The reply that is being read, which takes a line for each of its blocks. */
  reply?: { id: string; data: DataOf<'model.response'>; index: number; askedAt: number | undefined }
  lastTime?: number
  callTimes: Map<string, number>
}

/** Claude Code transcripts. A subagent's side chain is a trace of its own. */
export const claudeCode: Importer = {
  recognizes: (record) =>
    typeof record.type === 'string' &&
    !record.role &&
    !record.messages &&
    (SESSION_FIELDS.some((field) => field in record) || isSpoken(record)),

  open() {
    const chains = new Map<string, Chain>()
    const seen = new Set<string>()
    let session = ''
    const finish = (): Imported[] => {
      const traces = [...chains.values()].map(({ trace }) => trace)
      chains.clear()
      seen.clear()
      return traces
    }
    return {
      finish,
      // Each release adds kinds of line that hold no message.
      continues: (record) => typeof record.type === 'string' && !record.role && !record.messages,
      push(record, where) {
        if (!isSpoken(record)) return []
        const id = idOf(record.sessionId, record.session_id) ?? session
        // A resumed session has a new id, and still follows on from its parent line.
        const finished = id !== session && !record.parentUuid ? finish() : []
        session = id
        const uuid = asString(record.uuid)
        if (seen.has(uuid)) return finished
        if (uuid) seen.add(uuid)

        const agent = record.isSidechain
          ? (idOf(record.agentId) ?? 'subagent')
          : asString(record.parent_tool_use_id)
        const title = [id, agent].filter(Boolean).join(' > ') || undefined
        const chain = chains.get(agent) ?? {
          trace: { id: title, where, events: [] },
          messages: 0,
          callTimes: new Map(),
        }
        chains.set(agent, chain)
        readLine(chain, record)
        return finished
      },
    }
  },
}

const isSpoken = ({ type, message }: JsonObject): boolean =>
  (type === 'user' || type === 'assistant') && isObject(message)

function readLine(chain: Chain, record: JsonObject): void {
  const message: JsonObject = { ...asObject(record.message), role: record.type }
  const time = timeOf(record.timestamp)
  const ts = time ?? chain.lastTime ?? 0
  const blocks = anthropicMessages.conversation.readMessage(message)
  const since = (start: number | undefined): number | undefined =>
    time && start ? Math.max(time - start, 0) : undefined

  if (record.type === 'user') {
    const timed = (block: EventBody): EventBody =>
      block.name === 'tool.result'
        ? { ...block, data: { ...block.data, ms: since(chain.callTimes.get(block.data.id)) } }
        : block
    append(chain.trace, blocks.map(timed), ts, chain.messages++)
  } else {
    const id = asString(message.id)
    // A call may be answered before the rest of its reply is written.
    if (!id || id !== chain.reply?.id) {
      chain.reply = {
        id,
        data: { sourceIndex: chain.messages },
        index: chain.messages++,
        askedAt: chain.lastTime,
      }
      append(chain.trace, [{ name: 'model.response', data: chain.reply.data }], ts)
    }
    const { data, index, askedAt } = chain.reply
    // Each line repeats the usage so far, so the last one counts.
    if (isObject(message.usage)) data.usage = readAnthropicUsage(message.usage)
    data.model = asString(message.model) || undefined
    data.stop =
      anthropicMessages.readReply({ content: [], stop_reason: message.stop_reason })?.stop ?? data.stop
    data.ms = since(askedAt)
    for (const block of blocks)
      if (block.name === 'tool.call' && time) chain.callTimes.set(block.data.id, time)
    append(chain.trace, blocks, ts, index)
  }
  chain.lastTime = time ?? chain.lastTime
}
