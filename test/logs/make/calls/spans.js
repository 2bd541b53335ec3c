import { createRequire } from 'node:module'
import { z } from 'zod'
import { inSpan, otlpOf } from './otel.js'
import { ANSWER, CALLS, getOrder, PROMPT, TASK, TOOL, withAiSdk, withAnthropic, withOpenAI } from './run.js'

const require = createRequire(import.meta.url)
const { name, description } = TOOL
const schema = z.object({ id: z.string() })
export const clientOptions = (url) => ({ baseURL: `${url}/v1`, apiKey: 'sk-test-openai-0123456789' })

export const modelOf = async (version, url) =>
  (await import(`openai${version}`)).createOpenAI(clientOptions(url)).chat('scripted')

const aiSdk =
  (version, { integration, ...options } = {}) =>
  (url) =>
    otlpOf(async () => {
      const ai = await import(version === 7 ? 'ai' : `ai${version}`)
      if (integration) ai.registerTelemetry(new (await import('@ai-sdk/otel'))[integration]())
      const model = await modelOf(version, url)
      await withAiSdk({ ai, model, experimental_telemetry: { isEnabled: true }, ...options })
    })

const instrumented = (library, options) => (url) =>
  otlpOf(async ({ loggerProvider }) => {
    const instrumentation = new (require(library).OpenAIInstrumentation)(options)
    instrumentation.setLoggerProvider(loggerProvider)
    const { OpenAI } = require('openai')
    instrumentation.manuallyInstrument?.(OpenAI)
    await inSpan(() => withOpenAI(new OpenAI(clientOptions(url))))
  })

const strands = (conventions) => (url) =>
  otlpOf(async () => {
    process.env.OTEL_SEMCONV_STABILITY_OPT_IN = conventions
    const { Agent, tool } = await import('@strands-agents/sdk')
    const { AnthropicModel } = await import('@strands-agents/sdk/models/anthropic')
    const clientConfig = { baseURL: url, openTelemetry: { traces: false } }
    const model = new AnthropicModel({ modelId: 'scripted', maxTokens: 100, apiKey: 'sk-test', clientConfig })
    const tools = [tool({ name, description, inputSchema: schema, callback: getOrder })]
    await new Agent({ model, tools, systemPrompt: PROMPT, printer: false }).invoke(TASK)
  })

async function runMastra(url, exporter) {
  const { Mastra } = await import('@mastra/core')
  const { Agent } = await import('@mastra/core/agent')
  const { createTool } = await import('@mastra/core/tools')
  const { Observability } = await import('@mastra/observability')
  const tools = { [name]: createTool({ id: name, description, inputSchema: schema, execute: getOrder }) }
  const model = await modelOf(6, url)
  const support = new Agent({ id: 'support', name: 'support', instructions: PROMPT, model, tools })
  const observability = new Observability({
    configs: { shop: { serviceName: 'shop', exporters: [exporter] } },
  })
  await new Mastra({ agents: { support }, observability, logger: false }).getAgent('support').generate(TASK)
  await observability.flush()
}

export const spans = {
  'spans-ai-sdk-5.jsonl': aiSdk(5),
  'spans-ai-sdk-6.jsonl': aiSdk(6, { streams: true }),
  'spans-ai-sdk-6-team.jsonl': aiSdk(6, { streams: true, team: true }),
  'spans-ai-sdk-7.jsonl': aiSdk(7, { integration: 'OpenTelemetry', streams: true }),
  'spans-ai-sdk-7-legacy.jsonl': aiSdk(7, { integration: 'LegacyOpenTelemetry' }),
  'spans-openinference.jsonl': instrumented('@arizeai/openinference-instrumentation-openai'),
  'spans-openllmetry.jsonl': instrumented('@traceloop/instrumentation-openai'),
  'spans-openllmetry-flat.jsonl': instrumented('openllmetry-flat'),
  'spans-log-records.jsonl': instrumented('@opentelemetry/instrumentation-openai', {
    captureMessageContent: true,
  }),
  'spans-strands-events.jsonl': strands(''),
  'spans-strands-latest.jsonl': strands('gen_ai_latest_experimental'),

  // With no span around them, each call is a trace of its own.
  'spans-anthropic.jsonl': (url) =>
    otlpOf(async () => {
      const { Anthropic } = await import('@anthropic-ai/sdk')
      const openTelemetry = { traces: { contentMode: 'content' } }
      await withAnthropic(new Anthropic({ baseURL: url, apiKey: 'sk-test', openTelemetry }))
    }),

  // The runner uses a thread, so its later requests hold only the new messages.
  'spans-anthropic-runner.jsonl': (url) =>
    otlpOf(async () => {
      const { Anthropic } = await import('@anthropic-ai/sdk')
      const openTelemetry = { traces: { contentMode: 'content' } }
      const run = async (input) => JSON.stringify(await getOrder(input))
      await new Anthropic({ baseURL: url, apiKey: 'sk-test', openTelemetry }).beta.messages.toolRunner({
        model: 'scripted',
        max_tokens: 100,
        system: PROMPT,
        messages: [{ role: 'user', content: TASK }],
        tools: [{ name, description, input_schema: TOOL.parameters, parse: (input) => input, run }],
      })
    }),

  'spans-adk.jsonl': () =>
    otlpOf(async () => {
      const { BaseLlm, FunctionTool, InMemoryRunner, LlmAgent } = await import('@google/adk')
      // The scripted server does not speak Gemini's API.
      class Scripted extends BaseLlm {
        async *generateContentAsync({ contents }) {
          const calls = CALLS.map(([name, args]) => ({ functionCall: { name, args } }))
          const parts =
            contents.length > 1 ? [{ text: ANSWER }] : [{ text: 'I will look them up.' }, ...calls]
          const usageMetadata = { promptTokenCount: 100, candidatesTokenCount: 20 }
          yield { content: { role: 'model', parts }, finishReason: 'STOP', usageMetadata }
        }
      }
      const tools = [new FunctionTool({ name, description, parameters: schema, execute: getOrder })]
      const model = new Scripted({ model: 'scripted' })
      const runner = new InMemoryRunner({
        agent: new LlmAgent({ name: 'support', instruction: PROMPT, model, tools }),
      })
      const newMessage = { role: 'user', parts: [{ text: TASK }] }
      await Array.fromAsync(runner.runEphemeral({ userId: 'ann', newMessage }))
    }),

  async 'spans-mastra.jsonl'(url) {
    const ended = []
    await runMastra(url, {
      name: 'file',
      exportTracingEvent: async ({ type, exportedSpan }) => type === 'span_ended' && ended.push(exportedSpan),
      flush: async () => {},
      shutdown: async () => {},
    })
    return ended
  },

  'spans-mastra-otel.jsonl': (url) =>
    otlpOf(async ({ exporter }) => {
      const { OtelExporter } = await import('@mastra/otel-exporter')
      const provider = { custom: { endpoint: url, protocol: 'http/json' } }
      await runMastra(url, new OtelExporter({ provider, exporter, signals: { logs: false } }))
    }),
}
