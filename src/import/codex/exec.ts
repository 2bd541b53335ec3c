import { contentText, textEvent } from '../../providers/content.ts'
import type { DataOf, EventBody } from '../../trace/events.ts'
import { asObject, asString, isObject, type JsonObject } from '../../util/json.ts'
import { checkLength, type Imported, idOf, unread } from '../importer.ts'
import { describe, listOf, oneOf, present, shaped, text, usual, word } from '../messages/shape.ts'
import { BROKE_OFF, has, type SessionItem, sessionTrace, unknownLine } from '../session.ts'
import { readCodexUsage } from './usage.ts'

const id = word
const status = oneOf('in_progress', 'completed', 'failed', 'declined')
const isKnown = shaped(
  { type: oneOf('agent_message', 'plan', 'reasoning'), text },
  { type: oneOf('error') },
  {
    type: oneOf('command_execution'),
    id,
    status,
    command: text,
    aggregated_output: text,
    exit_code: usual(Number.isInteger),
  },
  { type: oneOf('file_change'), id, status, changes: listOf(shaped({ path: text, kind: present })) },
  {
    type: oneOf('mcp_tool_call'),
    id,
    status,
    server: word,
    tool: word,
    arguments: usual(),
    result: usual(isObject),
    error: usual(),
  },
  { type: oneOf('collab_tool_call'), id, status, tool: word, agents_states: isObject },
  { type: oneOf('web_search'), id, query: text },
  { type: oneOf('todo_list'), items: Array.isArray },
)

type Call = Pick<DataOf<'tool.call'>, 'name' | 'input' | 'server'> &
  Pick<DataOf<'tool.result'>, 'output' | 'isError'>

/** One thread, from the events of `codex exec --json` or the Codex SDK. These events do not mark where a reply ends. */
export class ExecThread {
  readonly id: string | undefined
  readonly #where: string
  readonly #items: SessionItem[] = []
  readonly #running = new Map<string, DataOf<'tool.call'>>()
  /** True until `turn.completed`. A turn that fails or is killed never sends that event. */
  #isInTurn = false
  #counted: DataOf<'model.response'> | undefined

  constructor(id: string | undefined, where: string) {
    this.id = id
    this.#where = where
  }

  add(record: JsonObject, where: string): void {
    const { type, item, usage } = record
    checkLength(this.#items, this.#where)
    if (type === 'item.started' || type === 'item.completed') this.#addItem(asObject(item), type, where)
    else if (type === 'turn.started') this.#startTurn()
    else if (type === 'turn.completed' || usage) this.#addUsage(asObject(usage))
    else if (type !== 'item.updated') this.#items.push(...unknownLine(record, where, item))
  }

  finish(): Imported {
    if (this.#isInTurn) this.#items.push({ events: [], end: BROKE_OFF })
    // Never idle: a thread always starts with a task, so one with no reply has failed.
    return { ...sessionTrace(this.id, this.#where, this.#items), isIdle: false }
  }

  #startTurn(): void {
    this.#isInTurn = true
    this.#items.push({ events: [] })
  }

  #addItem(item: JsonObject, event: string, where: string): void {
    const isWhole =
      item.type !== 'command_execution' || item.status !== 'completed' || present(item.exit_code)
    if (!isKnown(item) || !isWhole) {
      this.#items.push({ events: [unread('part', `${where} has ${describe('an item', item)}`)] })
      return
    }
    const call = callOf(item)
    if (!call) {
      const isSaid = event === 'item.completed' && 'text' in item
      if (isSaid) this.#say(textEvent(item.type === 'reasoning' ? 'thinking' : 'text', asString(item.text)))
      return
    }
    const { name, input, server, ...result } = call
    const id = idOf(item.id) ?? ''
    const data = Object.assign(this.#running.get(id) ?? {}, { id, name, input, server })
    if (!this.#running.has(id)) this.#say([{ name: 'tool.call', data }])
    this.#running.set(id, data)
    if (event === 'item.started') return
    this.#running.delete(id)
    const events: EventBody[] = [{ name: 'tool.result', data: { id, ...result } }]
    if (server) this.#say(events)
    else this.#items.push({ events, isMessage: true })
  }

  #say(events: EventBody[]): void {
    const last = this.#items.at(-1)
    // A reply's text comes before its calls.
    // So text after a call starts a new reply, and the call runs on in the background.
    const isCalling = last?.events.some(({ name, data }) => name === 'tool.call' && !data.server)
    if (last?.response && (!isCalling || has({ events }, 'tool.call'))) last.events.push(...events)
    else this.#items.push({ events: [], leavesCalls: true }, { events, response: {} })
  }

  /** Ends a turn. `usage` is the thread's running total, so only the latest reply keeps it. */
  #addUsage(usage: JsonObject): void {
    this.#isInTurn = false
    if (this.#counted) this.#counted.usage = undefined
    this.#counted = this.#items.findLast(({ response }) => response)?.response
    if (this.#counted) this.#counted.usage = readCodexUsage(usage)
  }
}

function callOf(item: JsonObject): Call | undefined {
  const { type, status = null, command, exit_code, changes, server, tool, prompt, query } = item
  const isError = status === 'completed' ? undefined : true
  if (type === 'command_execution') {
    // As in a rollout, the exit code is part of the result: a search that finds nothing has not failed.
    const hasRun = typeof exit_code === 'number'
    const output = `${hasRun ? `Exit code: ${exit_code}\n` : ''}${item.aggregated_output}`
    return { name: 'exec_command', input: { cmd: command }, output, isError: hasRun ? undefined : isError }
  }
  if (type === 'file_change') return { name: 'apply_patch', input: { changes }, output: status, isError }
  if (type === 'web_search') return { name: type, input: { query }, server: true, output: 'completed' }
  if (type === 'collab_tool_call')
    return { name: asString(tool), input: { prompt }, output: item.agents_states ?? null, isError }
  if (type !== 'mcp_tool_call') return undefined
  const { content, structured_content } = asObject(item.result)
  const output = asString(asObject(item.error).message) || (structured_content ?? contentText(content))
  return { name: `mcp__${server}__${tool}`, input: item.arguments ?? {}, output, isError }
}
