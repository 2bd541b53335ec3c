import { contentText, parseArguments, textEvent } from '../providers/content.ts'
import { readOpenAITools } from '../providers/openai/chat.ts'
import { readOpenAIUsage } from '../providers/openai/usage.ts'
import { resultEvent } from '../providers/replies.ts'
import type { DataOf, EventBody } from '../trace/events.ts'
import { addTo } from '../util/group-by.ts'
import { asObject, asObjects, asString, isObject, type JsonObject } from '../util/json.ts'
import { append, type Imported, type Importer, idOf, timeOf, unread } from './importer.ts'
import {
  anything,
  describe,
  either,
  isAnywhere,
  listOf,
  oneOf,
  optional,
  shaped,
  text,
  usual,
  word,
} from './messages/shape.ts'
import { asContext } from './session.ts'
import { Transcript } from './transcript.ts'

const content = either(text, listOf(shaped({ type: oneOf('text'), text }, { type: oneOf('image', 'audio') })))
const id = either(text, Number.isInteger)
const isResult = shaped({
  source_call_id: usual(id),
  content: usual(content),
  subagent_trajectory_ref: optional(listOf(isObject)),
})
const isStep = shaped({
  source: oneOf('system', 'user', 'agent'),
  message: usual(content),
  reasoning_content: optional(text),
  tool_calls: usual(listOf(shaped({ tool_call_id: usual(id), function_name: word, arguments: usual() }))),
  observation: usual(shaped({ results: listOf(isResult) })),
  metrics: anything,
  model_name: anything,
  reasoning_effort: anything,
})

/** The Agent Trajectory Interchange Format. Each embedded subagent is a trace. */
export const atif: Importer = {
  recognizes: ({ schema_version, steps }) =>
    asString(schema_version).startsWith('ATIF') && Array.isArray(steps),
  open: () => ({
    push(record, where) {
      const id = idOf(record.session_id, record.trajectory_id)
      return readTrajectory(record, { id, where, labels: record.labels })
    },
  }),
}

function readTrajectory(record: JsonObject, names: Omit<Imported, 'events'>): Imported[] {
  const agent = asObject(record.agent)
  const steps = Array.isArray(record.steps) ? record.steps : []
  const subagents = Array.isArray(record.subagent_trajectories)
    ? record.subagent_trajectories.map(asObject)
    : []
  const trace: Imported = { ...names, events: [] }
  let ts = timeOf(asObjects(steps).find(({ timestamp }) => timestamp)?.timestamp) ?? 0
  append(trace, readOpenAITools(agent.tool_definitions), ts)
  if (!isTrajectory(record)) append(trace, [unread('part', describe('a trajectory', record))], ts)

  // `transcript.close()` is not called: it reports calls with no result, which ATIF allows.
  const transcript = new Transcript(trace, asString(agent.model_name) || undefined)
  for (const [index, value] of steps.entries()) {
    const step = asObject(value)
    ts = timeOf(step.timestamp) ?? ts
    const isFromModel = step.source === 'agent' && step.is_copied_context !== true
    const events = readStep(step, subagents)
    if (!isStep(withoutRemarks(step)))
      events.push(unread('part', describe(`step ${index + 1}, which is`, value)))
    // A copied step belongs to another trajectory and is judged there, so here it is only context.
    const said = isFromModel
      ? { events, response: responseOf(step) }
      : { events: step.source === 'agent' ? asContext(events) : events }
    transcript.add([{ isFromModel, ...said }], index, ts)
  }
  return [
    trace,
    ...subagents.flatMap((subagent, index) => {
      const name = idOf(subagent.trajectory_id, subagent.session_id) ?? `subagent ${index + 1}`
      return readTrajectory(subagent, {
        id: `${names.id ?? names.where} > ${name}`,
        where: `${names.where} > ${name}`,
      })
    }),
  ]
}

/** Extra fields, such as a reward, are allowed. One that contains `steps` is not, as it may hide a subagent. */
function isTrajectory({ steps, subagent_trajectories, extra, ...others }: JsonObject): boolean {
  const hasSteps = isAnywhere(others, (object) => Array.isArray(object.steps))
  return Array.isArray(steps) && optional(Array.isArray)(subagent_trajectories) && !hasSteps
}

/** The step without its extra string fields. If the step has a message, they cannot hide a call or a result. */
function withoutRemarks(step: JsonObject): JsonObject {
  if (step.message === undefined) return step
  const isRemark = ([key, value]: [string, unknown]): boolean =>
    typeof value === 'string' && !['source', 'message', 'tool_calls', 'observation'].includes(key)
  return Object.fromEntries(Object.entries(step).filter((entry) => !isRemark(entry)))
}

function responseOf({ metrics, model_name }: JsonObject): DataOf<'model.response'> {
  const { cost_usd } = asObject(metrics)
  return {
    model: asString(model_name) || undefined,
    usage: isObject(metrics) ? readOpenAIUsage(metrics) : undefined,
    usd: typeof cost_usd === 'number' ? cost_usd : undefined,
  }
}

function readStep(step: JsonObject, subagents: JsonObject[]): EventBody[] {
  const isAgent = step.source === 'agent'
  const calls = asObjects(step.tool_calls).map((call, index) => ({
    id: idOf(call.tool_call_id) ?? `call_${index}`,
    name: asString(call.function_name),
    input: parseArguments(call.arguments),
  }))
  const gaps: EventBody[] = []
  const results = new Map<string, string[]>()
  const observed = asObjects(asObject(step.observation).results).flatMap((result, index) => {
    const id = idOf(result.source_call_id) ?? calls[index]?.id
    const output = contentText(result.content) || answersOf(result, subagents)
    if (id && !output && asObjects(result.subagent_trajectory_ref).length)
      gaps.push(unread('content', "a subagent's answer, which the trajectory only refers to"))
    // An observation that belongs to no call reaches the model as a message.
    if (!id) return textEvent(isAgent ? 'user' : 'context', output)
    addTo(results, id, output)
    return []
  })
  return [
    ...textEvent('thinking', asString(step.reasoning_content)),
    ...textEvent(isAgent ? 'text' : step.source === 'user' ? 'user' : 'prompt', contentText(step.message)),
    ...calls.map((data): EventBody => ({ name: 'tool.call', data })),
    ...[...results].flatMap(([id, outputs]) => {
      const isShared = calls.filter((call) => call.id === id).length > 1
      return (isShared ? outputs : [outputs.join('\n')]).map((output) => resultEvent(id, output))
    }),
    ...observed,
    ...gaps,
  ]
}

/** The last replies of the subagents that a result refers to, for a result with no content of its own. */
function answersOf({ subagent_trajectory_ref: references }: JsonObject, subagents: JsonObject[]): string {
  const ids = asObjects(references).map(({ trajectory_id }) => trajectory_id)
  return subagents
    .filter(({ trajectory_id }) => ids.includes(trajectory_id))
    .map(({ steps }) => contentText(asObjects(steps).findLast(({ source }) => source === 'agent')?.message))
    .join('\n')
}
