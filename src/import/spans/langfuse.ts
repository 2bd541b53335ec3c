import { asObject, asObjects, asString, type Json, type JsonObject } from '../../util/json.ts'
import { callWith, toolOutput } from '../calls/bodies.ts'
import { countOf, decoded, usageOf } from '../fields.ts'
import { isMessage } from '../messages.ts'
import type { Convention } from './span.ts'

const OTHER_TYPES = /^(?:span|event|chain|retriever|evaluator|embedding|guardrail)$/

/** The attributes that Langfuse's SDKs write. Langfuse's exports are converted back to these before reading. */
export const langfuse: Convention = ({ name, label, attributes }) => {
  const field = (key: string): Json | undefined => attributes[`langfuse.observation.${key}`] ?? undefined
  if (!Object.keys(attributes).some((key) => key.startsWith('langfuse.observation.'))) return undefined
  const type = asString(field('type')).toLowerCase()
  if (type === 'tool')
    return { kind: 'tool', name, input: decoded(field('input')), output: toolOutput(field('output')) }
  if (type === 'agent') return { kind: 'wrapper', isAgent: true, calledModel: false }
  if (OTHER_TYPES.test(type)) return { kind: 'other' }
  if (type !== 'generation' && !field('model.name'))
    return type ? { kind: 'unread', what: `${label} is of no known type` } : undefined

  const counts = Object.entries(asObject(decoded(field('usage_details'))))
  // Langfuse's counts do not overlap, so a total is the sum of all that match.
  const sum = (kind: RegExp): number =>
    counts.reduce((total, [key, count]) => total + (kind.test(key) ? countOf(count) : 0), 0)
  const input = decoded(field('input'))
  return {
    ...callWith(asRequest(input) ?? field('input'), field('output')),
    response: {
      model: asString(field('model.name')) || undefined,
      usage: usageOf({
        input: sum(/input|^prompt_?tokens$/i),
        output: sum(/output|^completion_?tokens$/i),
        cacheRead: sum(/cached|cache_read/),
        cacheWrite: sum(/cache_(?:creation|write)/),
        thinking: sum(/reasoning/),
      }),
    },
    fix: 'Export the input and output of observations too',
  }
}

/** Langfuse's LangChain handlers give a result its tool's name as role, and list tools as messages. */
function asRequest(input: Json | undefined): JsonObject | undefined {
  const messages = Array.isArray(input) ? input : asObject(input).messages
  if (!Array.isArray(messages)) return undefined
  const isDefinition = (message: Json): boolean => {
    const { role, content, tool_call_id } = asObject(message)
    const { function: named, input_schema, parameters } = asObject(content)
    return role === 'tool' && !tool_call_id && Boolean(named ?? input_schema ?? parameters)
  }
  const withRole = (message: Json): Json => {
    const { role, additional_kwargs, ...rest } = asObject(message)
    return role && additional_kwargs && !isMessage(message) ? { ...rest, role: 'tool', name: role } : message
  }
  const tools = asObjects(messages.filter(isDefinition)).map(({ content }) => content ?? null)
  return {
    tools,
    ...asObject(input),
    messages: messages.filter((message) => !isDefinition(message)).map(withRole),
  }
}
