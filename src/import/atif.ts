import { contentText, parseArguments, textEvent } from '../providers/content.ts'
import { readOpenAITools } from '../providers/openai/chat.ts'
import { readOpenAIUsage } from '../providers/openai/usage.ts'
import type { EventBody } from '../trace/events.ts'
import { asNumber, asObject, asObjects, asString, isObject, type JsonObject } from '../util/json.ts'
import { append, eachRecord, type Imported, type Importer, idOf, timeOf } from './importer.ts'

/** The Agent Trajectory Interchange Format. */
export const atif: Importer = {
  recognizes: ({ schema_version, steps }) =>
    asString(schema_version).startsWith('ATIF') && Array.isArray(steps),
  open: () => eachRecord(readTrajectory),
}

function readTrajectory(record: JsonObject, where: string): Imported {
  const agent = asObject(record.agent)
  const steps = asObjects(record.steps)
  const trace: Imported = { id: idOf(record.session_id), where, events: [] }
  let ts = timeOf(steps.find(({ timestamp }) => timestamp)?.timestamp) ?? 0
  append(trace, readOpenAITools(agent.tool_definitions), ts)
  for (const [index, step] of steps.entries()) {
    ts = timeOf(step.timestamp) ?? ts
    const bodies =
      step.source === 'agent'
        ? readAgentStep({ model_name: agent.model_name, ...step })
        : textEvent(step.source === 'user' ? 'user' : 'prompt', contentText(step.message))
    append(trace, bodies, ts, index)
  }
  return trace
}

function readAgentStep(step: JsonObject): EventBody[] {
  const metrics = asObject(step.metrics)
  const usage = isObject(step.metrics)
    ? { ...readOpenAIUsage(metrics), cacheReadTokens: asNumber(metrics.cached_tokens) || undefined }
    : undefined
  const calls = asObjects(step.tool_calls).map((call, index) => ({
    id: idOf(call.tool_call_id) ?? `call_${index}`,
    name: asString(call.function_name),
    input: parseArguments(call.arguments),
  }))
  const results = asObjects(asObject(step.observation).results).flatMap((result, index): EventBody[] => {
    const id = idOf(result.source_call_id) ?? calls[index]?.id
    const output = contentText(result.content)
    // What the environment shows without a call reaches the model as a message.
    return id ? [{ name: 'tool.result', data: { id, output } }] : textEvent('user', output)
  })
  const usd = typeof metrics.cost_usd === 'number' ? metrics.cost_usd : undefined
  return [
    { name: 'model.response', data: { model: asString(step.model_name) || undefined, usage, usd } },
    ...textEvent('thinking', asString(step.reasoning_content)),
    ...textEvent('text', contentText(step.message)),
    ...calls.map((data): EventBody => ({ name: 'tool.call', data })),
    ...results,
  ]
}
