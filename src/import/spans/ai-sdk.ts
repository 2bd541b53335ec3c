import { parseArguments } from '../../providers/content.ts'
import {
  asObject,
  asObjects,
  asString,
  type Json,
  type JsonObject,
  textOf,
  tryParseJson,
} from '../../util/json.ts'
import { requestIn } from '../calls/bodies.ts'
import { decoded, stopOf, usageOf } from '../fields.ts'
import { idOf, unread } from '../importer.ts'
import { readHead } from '../messages/head.ts'
import { readMessage, type Said } from '../messages.ts'
import type { Convention } from './span.ts'

const OPERATION =
  /(?:^|:)ai\.(?:(?:generate|stream)(?:Text|Object)(\.do(?:Generate|Stream))?|(toolCall)|(embed|rerank))/

/** The AI SDK's own attributes: up to version 6, and `LegacyOpenTelemetry` in version 7. */
export const aiSdk: Convention = ({ name, attributes }) => {
  const field = (key: string): Json | undefined => attributes[`ai.${key}`] ?? undefined
  const match = OPERATION.exec(asString(field('operationId'))) ?? OPERATION.exec(name)
  if (match?.[3]) return { kind: 'other' }
  // Langfuse moves the content to the observation's own fields.
  const [input, output] = ['input', 'output'].map(
    (side) => attributes[`langfuse.observation.${side}`] ?? undefined,
  )
  if (match?.[2] || field('toolCall.name')) {
    const result = field('toolCall.result') ?? field('toolCall.output') ?? output
    return {
      kind: 'tool',
      callId: idOf(field('toolCall.id')),
      name: asString(field('toolCall.name')) || name,
      input: decoded(field('toolCall.args') ?? field('toolCall.input') ?? input),
      output: typeof result === 'string' ? (tryParseJson(result) ?? result) : result,
    }
  }
  if (!match?.[1]) return match ? { kind: 'wrapper', calledModel: true } : undefined

  const tools = [decoded(field('prompt.tools')) ?? []].flat().map((tool) => decoded(tool) ?? null)
  const stop = stopOf(field('response.finishReason'))
  const own = {
    text: field('response.text') ?? field('response.object') ?? field('result.text'),
    reasoning: field('response.reasoning'),
    toolCalls: field('response.toolCalls') ?? field('result.toolCalls'),
  }
  const hasOwn = own.text !== undefined || own.toolCalls !== undefined
  const hosted = asObjects(tools).filter(
    ({ type }) => asString(type).startsWith('provider') && stop === 'end',
  )
  const tokens = (side: string, older: string): Json | undefined =>
    field(`usage.${side}Tokens`) ?? field(`usage.${older}Tokens`) ?? attributes[`gen_ai.usage.${side}_tokens`]
  return {
    kind: 'model',
    request: [
      { isFromModel: false, events: readHead({ tools }) },
      ...requestIn(field('prompt.messages') ?? input),
    ],
    reply: readStep(hasOwn ? own : { ...own, ...fromLangfuse(output) }, hosted),
    responseId: idOf(field('response.id')),
    response: {
      model: asString(field('response.model') ?? field('model.id')) || undefined,
      stop,
      usage: usageOf({
        input: tokens('input', 'prompt'),
        output: tokens('output', 'completion'),
        cacheRead: field('usage.inputTokenDetails.cacheReadTokens') ?? field('usage.cachedInputTokens'),
        cacheWrite: field('usage.inputTokenDetails.cacheWriteTokens'),
        thinking: field('usage.outputTokenDetails.reasoningTokens') ?? field('usage.reasoningTokens'),
      }),
    },
    fix: "Leave recordInputs and recordOutputs on in the AI SDK's telemetry",
  }
}

function fromLangfuse(output: Json | undefined): JsonObject {
  const value = decoded(output)
  const { role, content, tool_calls } = asObject(value)
  if (role === 'assistant') return { text: content, toolCalls: tool_calls }
  return asObjects(value).some(({ toolCallId }) => toolCallId)
    ? { toolCalls: value }
    : { text: typeof output === 'object' ? textOf(output) : output }
}

/** Reads one step's reply as the AI SDK and Mastra log it. `hosted` are the tools that the provider runs. */
export function readStep({ text, reasoning, toolCalls }: JsonObject, hosted: JsonObject[] = []): Said[] {
  const calls = [decoded(toolCalls) ?? []].flat().map((given) => {
    const call = asObject(asObject(given).payload ?? given)
    const providerExecuted = call.providerExecuted ?? hosted.some(({ name }) => name === call.toolName)
    const input = call.input ?? call.args
    return {
      ...call,
      type: 'tool-call',
      providerExecuted,
      ...(input !== undefined && { input: parseArguments(input) }),
    }
  })
  if ((text ?? undefined) === undefined && !calls.length) return []
  const content = [
    ...(asString(reasoning) ? [{ type: 'reasoning', text: reasoning }] : []),
    ...(text ? [{ type: 'text', text }] : []),
    ...calls,
  ]
  const lost = calls
    .filter(({ providerExecuted }) => providerExecuted)
    .map(() => unread('content', 'the span leaves out the result of a tool that the provider ran'))
  return readMessage({ role: 'assistant', content }).map((said) => ({
    ...said,
    events: [...said.events, ...lost],
  }))
}
