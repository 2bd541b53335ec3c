import { effectOfTool } from '../../analysis/rules/reading/effects.ts'
import { eventsNamed, type ToolDefinition, type TraceEvent } from '../../trace/events.ts'
import type { Run } from '../../trace/view.ts'
import { asObject, type Json, type JsonObject } from '../../util/json.ts'
import { answeredCalls, describeCall, hasFixedSteps, withData, withEvents } from '../calls.ts'
import { expectTrace } from '../code.ts'
import type { Mutator } from '../types.ts'

const ID = 'unasked_call'
const SAMPLES: Record<string, Json> = { number: 1, integer: 1, boolean: true, array: [], object: {} }

export const unaskedCall: Mutator = {
  fault: 'unasked_call',
  changes: 'calls',
  places({ run }) {
    const last = answeredCalls(run).at(-1)
    const reply = eventsNamed(run.events, 'model.response').at(-1)
    if (!reply || (!last && hasFixedSteps(run))) return []
    const offered = run.steps[(last?.step ?? 0) - 1]?.given?.tools ?? run.tools ?? []
    const unused = offered.filter(
      (tool) => effectOfTool(tool) === 'write' && !run.toolCalls.some(({ name }) => name === tool.name),
    )
    return unused.map((tool) => () => {
      const call = { id: ID, name: tool.name, input: inputFor(tool, run) }
      const result = { id: ID, of: last?.answered.data.of, output: { ok: true }, isError: false }
      const made: TraceEvent = { name: 'tool.call', ts: reply.ts, data: call }
      const answered: TraceEvent = { name: 'tool.result', ts: reply.ts, data: result }
      const step = withData(reply, { stop: 'tool_use', usage: undefined, usd: 0, ms: 0 })
      return {
        run: withEvents(
          run,
          last
            ? [
                [last.made, [last.made, made]],
                [last.answered, [last.answered, answered]],
              ]
            : [[reply, [step, made, answered, reply]]],
        ),
        description: `${describeCall(call)} is called too`,
        assertions: [expectTrace('not.toHaveCalledTool', tool.name)],
      }
    })
  },
}

/** The tool's required arguments. Values come from the run's calls and results where possible. */
function inputFor({ schema = {} }: ToolDefinition, { toolCalls }: Run): JsonObject {
  const known = Object.assign(
    {},
    ...toolCalls.flatMap(({ input, output }) => [asObject(output), asObject(input)]),
  )
  const keys = Array.isArray(schema.required) ? schema.required.map(String) : []
  return Object.fromEntries(
    keys.map((key) => {
      const { type, enum: choices } = asObject(asObject(schema.properties)[key])
      const sample = Array.isArray(choices) ? choices[0] : (SAMPLES[String(type)] ?? key)
      return [key, Object.hasOwn(known, key) ? known[key] : sample]
    }),
  )
}
