import type { DataOf, EventBody } from '../../trace/events.ts'
import { canonicalJson, textOf } from '../../util/json.ts'
import { append, type Imported } from '../importer.ts'
import type { ModelSpan, Span, ToolSpan } from './span.ts'

export type Operation = Pick<Span, 'start' | 'end' | 'error'> & (ModelSpan | ToolSpan)

/** Tells a trace's model calls and tool calls as one conversation, though each request repeats all before it. */
export function writeTimeline(trace: Imported, operations: Operation[]): void {
  const timeline = new Timeline(trace)
  // A tool's result comes at its end, after whatever a subagent did inside it.
  const timeOf = ({ kind, start, end }: Operation): number => (kind === 'tool' ? end : start)
  for (const operation of operations.toSorted((a, b) => timeOf(a) - timeOf(b) || a.start - b.start)) {
    if (operation.kind === 'model') timeline.addModelCall(operation)
    else timeline.addToolCall(operation)
  }
}

const isFromModel = ({ name }: EventBody): boolean =>
  name === 'text' || name === 'thinking' || name === 'tool.call'

/** Requests often repeat a reply without its thinking, or with its text in other pieces. */
function keyOf(message: EventBody[]): string {
  const call = message.find((body) => body.name === 'tool.call')
  if (call) return `call ${call.data.id || call.data.name}`
  return message
    .map(({ name, data }) => (name === 'thinking' ? '' : textOf('text' in data ? data.text : data).trim()))
    .join('')
}

class Timeline {
  private readonly trace: Imported
  /** How often each message has been told. */
  private readonly told = new Map<string, number>()
  private waiting: DataOf<'tool.call'>[] = []
  /** The results of tool spans that did not record their output. */
  private readonly blank = new Map<string, DataOf<'tool.result'>>()

  constructor(trace: Imported) {
    this.trace = trace
  }

  addModelCall({ input, output, response, start, end, error }: Operation & ModelSpan): void {
    const inRequest = new Map<string, number>()
    for (const message of input) {
      for (const body of message) if (body.name === 'tool.result') this.addResult(body.data, start)
      const said = message.filter(({ name }) => name !== 'tool.result')
      const key = keyOf(said)
      const count = (inRequest.get(key) ?? 0) + 1
      inRequest.set(key, count)
      if (!key || count <= (this.told.get(key) ?? 0)) continue
      this.tell(said, start, said.some(isFromModel) ? {} : undefined)
    }
    if (!error || output.length) this.tell(output, end, { ...response, ms: Math.round(end - start) })
  }

  addToolCall({ id, name, input, output, error, start, end }: Operation & ToolSpan): void {
    const named = this.waiting.filter((call) => call.name === name)
    const call = this.waiting.find((candidate) => candidate.id === id) ??
      named.find((candidate) => canonicalJson(candidate.input) === canonicalJson(input)) ??
      named[0] ?? { id: id ?? `call_${this.trace.events.length}`, name, input: input ?? {} }
    // Without recorded messages, the tool's span is all that tells of the call.
    if (!this.waiting.includes(call)) this.tell([{ name: 'tool.call', data: call }], start)
    const result = {
      id: call.id,
      output: output ?? error ?? null,
      ms: Math.round(end - start),
      ...(error && { isError: true }),
    }
    this.addResult(result, end)
    if (output === undefined) this.blank.set(call.id, result)
  }

  private addResult(result: DataOf<'tool.result'>, ts: number): void {
    const index = this.waiting.findIndex(({ id }) => id === result.id)
    if (index >= 0) {
      this.waiting.splice(index, 1)
      append(this.trace, [{ name: 'tool.result', data: result }], ts)
    }
    const blank = this.blank.get(result.id)
    if (blank) blank.output = result.output
    this.blank.delete(result.id)
  }

  private tell(message: EventBody[], ts: number, response?: DataOf<'model.response'>): void {
    const calls = message.flatMap((body) => (body.name === 'tool.call' ? [body.data] : []))
    // A later request may give each call of one reply as a message of its own.
    const keys = calls.length ? calls.map((data) => keyOf([{ name: 'tool.call', data }])) : []
    for (const key of [...keys, keyOf(message.filter(({ name }) => name !== 'tool.call'))])
      this.told.set(key, (this.told.get(key) ?? 0) + 1)
    this.waiting = [...this.waiting, ...calls]
    append(this.trace, response ? [{ name: 'model.response', data: response }, ...message] : message, ts)
  }
}
