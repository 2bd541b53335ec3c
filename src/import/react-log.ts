import { parseArguments, textEvent } from '../providers/content.ts'
import { readOpenAITools } from '../providers/openai/chat.ts'
import { readOpenAIUsage } from '../providers/openai/usage.ts'
import type { DataOf, EventBody, Status } from '../trace/events.ts'
import { TracegateError } from '../util/errors.ts'
import {
  asNumber,
  asObject,
  asString,
  canonicalJson,
  isObject,
  type Json,
  type JsonObject,
  textOf,
} from '../util/json.ts'
import { append, type Imported, type Importer, idOf, inSequence, timeOf, unread } from './importer.ts'
import { strangersIn } from './messages/shape.ts'

const CALL_EVENTS = new Set(['react.tool_call', 'react.action', 'tool.call'])
const RESULT_EVENTS = new Set(['tool.result', 'tool.error', 'react.observation'])
const OPENING = /^(?:react|loop|agent|run)\.start$/
const KNOWN = /^(?:react|loop|llm|tool|agent|run|cache)\./
/** Other events are skipped, unless their names say that they hold a part of the run. */
const SPOKEN = /^(?!cache)\w+\..*(?:final|answer|reply|result|observation|output)/
const NAMING_FIELDS = ['tool', 'action', 'thought', 'thinking', 'reasoning', 'step', 'reason']

/** How many of a step's latest calls are searched for the one that a result, or a duplicate event, belongs to. */
const RECENT_CALLS = 64

/** `{ name, ts, data }` logs of ReAct loops. docs/importing.md lists the events and fields. */
export const reactLog: Importer = {
  recognizes: (record) => KNOWN.test(asString(record.name)) && ('ts' in record || 'data' in record),

  open: () => ({
    ...inSequence(take, (log) => log.trace),
    continues: ({ name, ts }) => typeof name === 'string' && ts !== undefined && name !== 'trace.start',
  }),
}

function take(open: Log | undefined, { name, data, ts }: JsonObject, where: string): Log {
  const log = open && !open.isOverAt(asString(name)) ? open : new Log(where)
  log.read(asString(name), asObject(data), inMs(ts), where)
  return log
}

interface LoggedCall {
  data: DataOf<'tool.call'>
  ts: number
  /** The names of the events that have logged this call. */
  loggedAs: Set<string>
  isAnswered: boolean
}

interface LoggedStep {
  data: DataOf<'model.response'>
  loggedAs: Set<string>
  calls: LoggedCall[]
}

class Log {
  readonly trace: Imported
  private step: LoggedStep | undefined
  private state: 'running' | 'answered' | 'done' = 'running'
  private hasTask = false
  private now = 0
  private before = 0

  constructor(where: string) {
    this.trace = { where, events: [] }
  }

  isOverAt(name: string): boolean {
    if (OPENING.test(name)) return this.step !== undefined
    const isWork = name === 'react.step' || CALL_EVENTS.has(name)
    return this.state === 'done' ? isWork || name === 'llm.complete' : this.state === 'answered' && isWork
  }

  read(name: string, data: JsonObject, ts: number, where: string): void {
    this.before = this.trace.events.length ? this.now : ts
    this.now = ts
    this.trace.id ??= idOf(data.trace_id, data.run_id, data.session_id)
    if (CALL_EVENTS.has(name)) this.call(name, data, where)
    else if (RESULT_EVENTS.has(name)) this.result(name, data)
    else if (name === 'llm.complete') this.completion(data)
    else if (name === 'react.final') {
      const answer = data.answer ?? data.output
      this.answer(textOf(answer), data)
      if (answer === undefined) this.noteUnread(name, data, 'answer')
    } else if (name === 'loop.done') this.end(data)
    else if (name === 'react.step' || OPENING.test(name)) this.thought(name, data)
    else if (KNOWN.test(name) && SPOKEN.test(name) && strangersIn(data, NAMING_FIELDS).length)
      this.add(unread('part', `an event named ${name}`))
  }

  /** Reports an event that lacks its `wanted` field and has an unknown one, which may be that field renamed. */
  private noteUnread(event: string, data: JsonObject, wanted: string): void {
    const [stranger] = strangersIn(data, NAMING_FIELDS)
    if (stranger) this.add(unread('content', `a ${event} event has "${stranger}" and no "${wanted}"`))
  }

  private add(...bodies: EventBody[]): void {
    append(this.trace, bodies, this.now)
  }

  private durationOf({ duration_ms }: JsonObject, start: number): number {
    return typeof duration_ms === 'number' ? duration_ms : Math.round(this.now - start)
  }

  private openStep(): LoggedStep {
    this.step = { data: {}, loggedAs: new Set(), calls: [] }
    this.add({ name: 'model.response', data: this.step.data })
    return this.step
  }

  private thought(name: string, data: JsonObject): void {
    const task = this.hasTask
      ? ''
      : asString(data.task ?? data.query ?? data.question ?? data.goal ?? data.input)
    this.hasTask ||= task !== ''
    const tools = Array.isArray(data.tools)
      ? data.tools.map((tool) => (isObject(tool) ? tool : { name: tool }))
      : []
    this.add(
      ...textEvent('prompt', asString(data.system_prompt ?? data.system)),
      ...readOpenAITools(tools),
      ...textEvent('user', task),
    )
    if (OPENING.test(name)) return
    // The model's call and the loop's step are two records of one step, in either order.
    const { step } = this
    const isSameStep = step?.loggedAs.size && !step.loggedAs.has(name)
    ;(isSameStep ? step : this.openStep()).loggedAs.add(name)
    this.add(...textEvent('thinking', thinkingIn(data)))
  }

  private completion(data: JsonObject): void {
    const { step: last } = this
    const step =
      last && !last.loggedAs.has('llm.complete') && !last.calls.some(({ isAnswered }) => isAnswered)
        ? last
        : this.openStep()
    step.loggedAs.add('llm.complete')
    const usage = readOpenAIUsage({ ...data, ...asObject(data.usage) })
    step.data.usage = usage.inputTokens || usage.outputTokens ? usage : undefined
    step.data.model = asString(data.model) || undefined
    step.data.ms = this.durationOf(data, this.before)
  }

  private call(event: string, data: JsonObject, where: string): void {
    const fields = isObject(data.action) ? data.action : data
    const name = toolIn(fields)
    const written = fields.args ?? fields.input ?? fields.action_input
    if (!name && event === 'react.action') return
    if (!name)
      throw new TracegateError('input', `${where}: this ${event} event needs "tool", the name of the tool.`)
    const input = parseArguments(written)
    const isSame = ({ data: other, loggedAs, isAnswered }: LoggedCall): boolean =>
      other.name === name &&
      !loggedAs.has(event) &&
      (!isAnswered || event !== 'tool.call') &&
      (written === undefined || ['{}', canonicalJson(input)].includes(canonicalJson(other.input)))
    const known = this.step?.calls.slice(-RECENT_CALLS).find(isSame)
    if (known) {
      known.loggedAs.add(event)
      if (written !== undefined) known.data.input = input
      if (event === 'tool.call') known.ts = this.now
      return
    }
    // In a log that marks no steps, a call after a result starts the next one.
    const { step: last } = this
    const step = last && (last.loggedAs.size || !last.calls.at(-1)?.isAnswered) ? last : this.openStep()
    if (written === undefined) this.noteUnread(event, fields, 'args')
    const call = { id: `call_${this.trace.events.length}`, name, input }
    step.calls.push({ data: call, ts: this.now, loggedAs: new Set([event]), isAnswered: false })
    this.add(...textEvent('thinking', thinkingIn(data)), { name: 'tool.call', data: call })
  }

  private result(event: string, data: JsonObject): void {
    const name = toolIn(data)
    const call = this.step?.calls
      .slice(-RECENT_CALLS)
      .find(({ data, isAnswered }) => !isAnswered && (!name || data.name === name))
    if (!call) {
      // Reported only if the step has no calls:
      // otherwise this may be a known result, logged under a second name.
      if (!this.step?.calls.length) this.add(unread('part', `a ${event} event follows no call`))
      return
    }
    call.isAnswered = true
    const failed =
      event === 'tool.error' || Boolean(data.error) || data.success === false || data.ok === false
    const output = (failed ? data.error : undefined) ?? data.result ?? data.output ?? data.observation ?? null
    if (output === null) this.noteUnread(event, data, 'result')
    const ms = this.durationOf(data, call.ts)
    this.add({
      name: 'tool.result',
      data: { id: call.data.id, output, ms, ...(failed && { isError: true }) },
    })
  }

  private answer(text: string, data: JsonObject): void {
    if (!this.step || this.step.calls.length) this.openStep()
    this.add(...textEvent('thinking', thinkingIn(data)), ...textEvent('text', text))
    this.state = 'answered'
  }

  private end(data: JsonObject): void {
    const reason = asString(data.stop_reason ?? data.reason ?? data.status)
    const answer = asString(data.answer ?? data.output)
    if (answer && this.state === 'running') this.answer(answer, {})
    const status: Status | undefined = /stall|stuck|no_progress/i.test(reason)
      ? 'stalled'
      : /max_?(?:steps|turns|iter)/i.test(reason)
        ? 'max_turns'
        : undefined
    if (status) this.add({ name: 'trace.end', data: { status } })
    this.state = 'done'
  }
}

const toolIn = (data: JsonObject): string => asString(data.tool ?? data.tool_name ?? data.name ?? data.action)
const thinkingIn = (data: JsonObject): string => asString(data.thought ?? data.thinking ?? data.reasoning)

/** A timestamp in milliseconds. A number is read as seconds, unless that would be thousands of years from now. */
function inMs(ts: Json | undefined): number {
  const number = typeof ts === 'string' ? Number(ts) : asNumber(ts)
  if (Number.isNaN(number)) return timeOf(ts) ?? 0
  return number > 1e11 ? number : number * 1000
}
