import { Conversations } from '../../conversations/conversations.ts'
import { requestOf, toldIn } from '../../conversations/request.ts'
import { type DataOf, type EventBody, FORMAT_VERSION } from '../../trace/events.ts'
import { append, type Imported, unread } from '../importer.ts'
import { distinctCalls } from './distinct.ts'
import { takeEarlierTurns } from './earlier-turns.ts'
import { exchangeOf } from './exchanges.ts'
import type { LoggedTrace } from './joiner.ts'
import {
  type AnsweredModelCall,
  byStart,
  CLOCK_STEP,
  eventsOf,
  hasFailed,
  isUnread,
  type Operation,
} from './operation.ts'
import { ToolCalls, type TrackedCall } from './tool-calls.ts'
import { ancestorsIn, emptyWrappers } from './tree.ts'

/** The trace that tracegate would have recorded for these operations. Empty if nothing suggests a model call. */
export function writeTrace({ id, where, operations }: LoggedTrace): Imported[] {
  if (operations.every(({ kind }) => kind === 'other' || kind === 'thinking')) return []
  const calls = distinctCalls(operations)
  // A failed request is not a step. The last one is still read, as it may have the only copy of a tool result.
  const exchanges = calls
    .filter((call, index) => !hasFailed(call) || index === calls.length - 1)
    .map(exchangeOf)
  const last = calls.at(-1)
  const failed = last && hasFailed(last) ? exchanges.at(-1) : undefined
  const notes = [
    ...operations.flatMap((operation) => (operation.kind === 'unread' ? unread('part', operation.what) : [])),
    ...emptyWrappers(operations).map(({ label }) =>
      unread('part', `${label} shows a model call that is missing from the log. Export whole traces`),
    ),
    ...exchanges.flatMap(({ request, blocks }) => [...eventsOf(request.parts), ...blocks].filter(isUnread)),
  ]
  if (exchanges[0]?.request.isContinuation)
    notes.push(unread('content', 'the earlier turns are kept by the provider, and are not in this trace'))

  if (calls[0]?.start === 0 && last?.start) notes.push(unread('part', `${calls[0].label} has no time`))

  const history = takeEarlierTurns(exchanges)
  const tools = new ToolCalls()
  for (const exchange of exchanges) tools.add(exchange)
  const steps = exchanges.filter((exchange) => exchange !== failed)
  addToolRuns(operations, steps, tools, !calls.length)

  const trace: Imported = { id, where, events: [] }
  const start = exchanges[0]?.start
  if (history.length)
    append(trace, [{ name: 'trace.start', data: { version: FORMAT_VERSION, history } }], start)
  writeSteps(trace, steps, tools)
  if (failed && !steps.length) {
    const asked = toldIn(failed.request.parts).filter(({ name }) => name === 'prompt' || name === 'user')
    append(trace, [...asked, { name: 'trace.end', data: { status: 'threw' } }], start)
  }
  const all = [...notes, ...tools.unread, ...tools.missingResults()]
  append(
    trace,
    [...new Map(all.map((note) => [JSON.stringify(note), note])).values()],
    trace.events.at(-1)?.ts,
  )
  return [trace]
}

/**
 * Matches tool spans to calls. A tool that no reply asked for was run by the program itself. It is left out, because
 * the model sees its result only if a request includes it.
 */
function addToolRuns(
  operations: Operation[],
  steps: AnsweredModelCall[],
  tools: ToolCalls,
  hasNoModel: boolean,
): void {
  const ownerOf = ancestorsIn(operations, ({ kind }) => kind === 'model' || kind === 'tool')
  let before = -1
  for (const run of operations.filter((operation) => operation.kind === 'tool').sort(byStart)) {
    if (tools.addRun(run)) continue
    if (hasNoModel && !steps.length) {
      const note = unread('part', `${run.label} ran a tool, but the model call that asked for it is missing`)
      steps.push({ ...run, request: { ...requestOf([]), parts: [] }, blocks: [note], response: {} })
      tools.unread.push(note)
    }
    while ((steps[before + 1]?.start ?? Infinity) <= run.start) before++
    const [step, owner] = [steps[before], ownerOf(run)]
    if (step && tools.adopt(run, step)) continue
    if (owner ? owner.kind === 'model' : run.callId)
      tools.unread.push(unread('part', `${run.label} ran a tool call that is missing from the log`))
  }
}

/** Replays each request, reply and result at its time. */
function writeSteps(trace: Imported, steps: AnsweredModelCall[], tools: ToolCalls): void {
  const conversations = new Conversations()
  const moments: [time: number, act: () => void][] = []
  const written = new Set(steps)
  // Keep the tool lists only if every step with a call has one. Otherwise its calls would seem to use unknown tools.
  const knowsTools =
    steps.some(({ request, listsTools }) => request.toolNames || listsTools) &&
    steps.every(
      (step) =>
        step.request.toolNames || step.request.isContinuation || step.listsTools || !tools.of(step).length,
    )
  const write = (events: EventBody[], ts: number): void =>
    append(
      trace,
      events.filter((event) => !isUnread(event) && (knowsTools || event.name !== 'tools')),
      ts,
    )

  for (const step of steps) {
    const { start, request, blocks, response } = step
    const calls = tools.of(step)
    // A model call's span may stay open while its tools run, so the step ends when the first of them starts.
    const end = calls.reduce(
      (time, { run, answer }) =>
        Math.max(start, Math.min(time, run?.start ?? time, answer?.by.start ?? time)),
      step.end,
    )
    const repliedAt = Math.max(start, end - CLOCK_STEP)
    let finish: ReturnType<Conversations['sent']>
    const send = (): void => {
      finish = conversations.sent({ read: () => request, role: 'agent', inputs: [] })
    }
    const reply = (): void => {
      const events = finish({ ...response, ms: Math.round(end - start) }, blocks)
      const at = events.findLastIndex(({ name }) => name === 'model.response')
      write(events.slice(0, at), start)
      write(events.slice(at), end)
    }
    moments.push([start, send], [repliedAt, reply])

    for (const call of calls) {
      const result = resultOf(call)
      if (!result || (call.answer && written.has(call.answer.by))) continue
      const ts = Math.max(end, call.run?.end ?? call.answer?.by.start ?? end)
      const answer = (): void => write(conversations.answered(call.data, result), ts)
      moments.push([Math.max(repliedAt, ts - CLOCK_STEP), answer])
    }
  }
  for (const [, act] of moments.sort(([a], [b]) => a - b)) act()
}

/** Prefers the result as the next request has it. The tool's span adds the duration and any error. */
function resultOf({ data, answer, run }: TrackedCall): DataOf<'tool.result'> | undefined {
  const output = run?.output === undefined ? run?.error : run.output
  const result = answer?.result ?? (output === undefined ? undefined : { id: data.id, output })
  if (!result || !run) return result
  return Object.assign(result, { ms: Math.round(run.end - run.start) }, run.error && { isError: true })
}
