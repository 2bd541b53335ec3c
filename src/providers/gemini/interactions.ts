import type { EventBody, TokenUsage } from '../../trace/events.ts'
import {
  asNumber,
  asObject,
  asObjects,
  asString,
  isObject,
  type Json,
  type JsonObject,
} from '../../util/json.ts'
import type { ChatApi, ConversationFormat } from '../api.ts'
import { append, contentText, latest, parseArguments, textEvent } from '../content.ts'
import { extendContent } from '../openai/content-parts.ts'
import {
  callEvent,
  joinTexts,
  readStop,
  resultEvent,
  thinkingEvent,
  toolDefinition,
  toolsEvent,
} from '../replies.ts'
import { mediaTokens } from './generate.ts'
import { listOf, portableSettings } from './request.ts'

const steps: ConversationFormat = {
  messagesField: 'input',
  previousField: 'previous_interaction_id',

  readHead({ system_instruction, tools }) {
    const definitions = asObjects(tools).map(({ name, type, description, parameters }) =>
      toolDefinition(name ?? type, description, parameters),
    )
    return [...textEvent('prompt', asString(system_instruction)), ...toolsEvent(definitions)]
  },

  readMessage(step) {
    const type = asString(step.type)
    if (type === 'thought') return [thinkingEvent(textOfParts(step.summary))]
    if (type.endsWith('_call')) {
      const name = asString(step.name) || type.replace(/_call$/, '')
      return [callEvent(asString(step.id), name, step.arguments, type !== 'function_call')]
    }
    if (type.endsWith('_result')) {
      const output =
        type === 'function_result' && Array.isArray(step.result) ? contentText(step.result) : step.result
      return [resultEvent(asString(step.call_id), output, step.is_error === true)]
    }
    if (type === 'model_output') return textEvent('text', textOfParts(step.content))
    // The input may be bare content, outside any step.
    return textEvent('user', contentText(step.content ?? [step]))
  },

  isFromModel: ({ type }) =>
    type !== 'function_result' && /^(?:thought|model_output)$|_(?:call|result)$/.test(asString(type)),
  resultIdOf: ({ type, call_id }) => (type === 'function_result' ? asString(call_id) : undefined),
  withResult: (part, { text, isError }) => ({ ...part, result: text, is_error: isError }),
}

/** Gemini's Interactions API. */
export const interactions: ChatApi = {
  name: 'gemini-interactions',
  path: /\/v\d\w*\/(?:.*\/)?interactions$/,
  conversation: steps,
  stream: { assemble },

  recognize({ body }) {
    const model = asString(body.model ?? body.agent).replace(/^.*\//, '')
    const isCall = model && ('input' in body || 'continuation_token' in body)
    return isCall ? { model, streams: body.stream === true } : undefined
  },

  normalize: ({ input, ...settings }) => ({
    ...portableSettings(settings),
    input: typeof input === 'string' ? input : listOf(input),
  }),

  readReply({ status, model, usage, steps: written }) {
    if (typeof status !== 'string' || status === 'failed') return undefined
    const events = asObjects(written).filter(steps.isFromModel).flatMap<EventBody>(steps.readMessage)
    return {
      model: asString(model) || undefined,
      ...readStop(status, joinTexts(events)),
      usage: isObject(usage) ? readUsage(usage) : undefined,
    }
  },
}

function assemble(events: JsonObject[]): JsonObject | undefined {
  if (!events.some(({ event_type }) => event_type === 'interaction.completed')) return undefined
  const byIndex = new Map<number, JsonObject>()
  for (const { event_type, index, step: started, delta } of events) {
    if (event_type === 'step.start') byIndex.set(asNumber(index), asObject(started))
    if (event_type !== 'step.delta') continue
    const step = byIndex.get(asNumber(index)) ?? {}
    const { type, ...fields } = asObject(delta)
    if (type === 'arguments_delta') append(step, { json: fields.arguments })
    else if (type === 'thought_summary')
      step.summary = extendContent(step.summary, [asObject(fields.content)])
    else if (step.type !== 'model_output') Object.assign(step, fields)
    else if (type !== 'text_annotation_delta') step.content = extendContent(step.content, [asObject(delta)])
  }
  const written = [...byIndex.values()].map(({ json, ...step }) =>
    json === undefined ? step : { ...step, arguments: parseArguments(json) },
  )
  return latest([
    ...events.map(({ interaction }) => asObject(interaction)),
    written.length ? { steps: written } : {},
  ])
}

const textOfParts = (parts: Json | undefined): string =>
  asObjects(parts)
    .map((part) => contentText([part]))
    .join('')

function readUsage(usage: JsonObject): TokenUsage {
  const thinkingTokens = asNumber(usage.total_thought_tokens)
  const grounded = (isSearch: boolean): number | undefined =>
    asObjects(usage.grounding_tool_count)
      .filter(({ type }) => (type === 'google_search') === isSearch)
      .reduce((sum, { count }) => sum + asNumber(count), 0) || undefined
  return {
    inputTokens: asNumber(usage.total_input_tokens) + asNumber(usage.total_tool_use_tokens),
    outputTokens: asNumber(usage.total_output_tokens) + thinkingTokens,
    cacheReadTokens: asNumber(usage.total_cached_tokens) || undefined,
    thinkingTokens: thinkingTokens || undefined,
    webSearches: grounded(true),
    hostedToolCalls: grounded(false),
    ...mediaTokens(usage.input_tokens_by_modality, usage.output_tokens_by_modality),
  }
}
