import { eventsNamed, type TraceEvent } from '../trace/events.ts'
import { type Run, type ToolCall, viewRun } from '../trace/view.ts'
import { textOf } from '../util/json.ts'
import { oneLine } from '../util/text.ts'
import { expectTrace } from './code.ts'

const MAX_INPUT_LENGTH = 120

/** A call that got a result, with its `tool.call` and `tool.result` events. */
export interface AnsweredCall extends ToolCall {
  made: TraceEvent<'tool.call'>
  answered: TraceEvent<'tool.result'>
}

export function answeredCalls({ events, toolCalls }: Run): AnsweredCall[] {
  const results = new Set(eventsNamed(events, 'tool.result'))
  return eventsNamed(events, 'tool.call').flatMap((made, index) => {
    const call = toolCalls[index] as ToolCall
    // Ids may be reused, so the output must match too, and each result is used once.
    const answered = [...results].find(({ data }) => data.id === call.id && data.output === call.output)
    if (answered) results.delete(answered)
    return answered ? { ...call, made, answered } : []
  })
}

/** A copy of the run in which each event in `changes` is replaced by the events paired with it. */
export function withEvents(run: Run, changes: [TraceEvent, TraceEvent[]][]): Run {
  const replacements = new Map(changes)
  return { ...viewRun(run.events.flatMap((event) => replacements.get(event) ?? event)), value: run.value }
}

export const withData = <Event extends TraceEvent>(event: Event, data: Partial<Event['data']>): Event => ({
  ...event,
  data: { ...event.data, ...data },
})

/** True with several agents. Their steps refer to each other by position, so none may be added or removed. */
export const hasFixedSteps = ({ steps }: Run): boolean => steps[0]?.given !== undefined

export const describeCall = ({ name, input }: Pick<ToolCall, 'name' | 'input'>): string =>
  `${name}(${oneLine(textOf(input), MAX_INPUT_LENGTH)})`

export const expectTimes = ({ toolCalls }: Run, name: string): string =>
  expectTrace('toHaveCalledToolTimes', name, toolCalls.filter((call) => call.name === name).length)

/** The strictest assertions on calls: all of them in order, and then with their inputs too. */
export function expectTrajectory({ toolCalls }: Run): string[] {
  const forms = [toolCalls.map(({ name }) => name), toolCalls.map(({ name, input }) => ({ name, input }))]
  return forms.map((calls) => expectTrace('toMatchTrajectory', calls))
}
