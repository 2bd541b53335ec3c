import { once } from 'node:events'
import { createServer } from 'node:http'
import { z } from 'zod'
import { otlpOf } from './otel.js'
import { getOrder, PROMPT, TASK, TOOL, withAiSdk, withAnthropic, withOpenAI } from './run.js'
import { clientOptions, modelOf } from './spans.js'

const openAI = async (url) => new (await import('openai')).OpenAI(clientOptions(url))

async function withLangChain(url, callbacks) {
  const { createAgent, tool } = await import('langchain')
  const { ChatOpenAI } = await import('@langchain/openai')
  const { apiKey, baseURL } = clientOptions(url)
  const agent = createAgent({
    model: new ChatOpenAI({ model: 'scripted', apiKey, configuration: { baseURL } }),
    tools: [
      tool(getOrder, {
        name: TOOL.name,
        description: TOOL.description,
        schema: z.object({ id: z.string() }),
      }),
    ],
    systemPrompt: PROMPT,
  })
  await agent.invoke({ messages: [{ role: 'user', content: TASK }] }, { callbacks })
  await (await import('@langchain/core/callbacks/promises')).awaitAllCallbacks()
}

/** The `{ post, patch }` bodies that LangSmith's client uploads, to a server on loopback. */
async function uploadsOf(run) {
  const uploads = []
  const server = createServer(async (request, response) => {
    const body = Buffer.concat(await request.toArray()).toString()
    if (request.url.endsWith('/runs/batch')) uploads.push(JSON.parse(body))
    response.setHeader('content-type', 'application/json')
    response.end(JSON.stringify({ batch_ingest_config: { use_multipart_endpoint: false } }))
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const apiUrl = `http://127.0.0.1:${server.address().port}`
  process.env.LANGSMITH_ENDPOINT = apiUrl
  const client = new (await import('langsmith')).Client({
    apiUrl,
    apiKey: 'test',
    omitTracedRuntimeInfo: true,
  })
  await run({ client, tracingEnabled: true })
  await client.awaitPendingTraceBatches()
  return uploads
}

/** Whole runs, newest first, as `client.listRuns` gives them. */
async function runsOf(run) {
  const runs = new Map()
  for (const { post = [], patch = [] } of await uploadsOf(run))
    for (const piece of [...post, ...patch]) runs.set(piece.id, { ...runs.get(piece.id), ...piece })
  return [...runs.values()].reverse()
}

function treeOf(runs, parent) {
  const children = runs.filter((run) => run.parent_run_id === parent)
  return children.map((run) => ({ ...run, child_runs: treeOf(runs, run.id) }))
}

const langfuseOpenAI = (url) =>
  otlpOf(async () => {
    const { observe } = await import('@langfuse/tracing')
    const client = (await import('@langfuse/openai')).observeOpenAI(await openAI(url))
    const runTool = observe(getOrder, { name: TOOL.name, asType: 'tool' })
    await observe(() => withOpenAI(client, runTool), { name: 'support', asType: 'agent' })()
  })

/** Langfuse's server turns its SDK's spans into observations. This does the same, after its API reference. */
function observationsOf([{ resourceSpans }]) {
  const spans = resourceSpans.flatMap(({ scopeSpans }) => scopeSpans).flatMap(({ spans }) => spans)
  return spans.reverse().map((span) => {
    const field = (name) =>
      span.attributes.find(({ key }) => key === `langfuse.observation.${name}`)?.value.stringValue ?? null
    const time = (nanoseconds) => new Date(Number(BigInt(nanoseconds) / 1000000n)).toISOString()
    return {
      id: span.spanId,
      traceId: span.traceId,
      parentObservationId: span.parentSpanId ?? null,
      type: field('type').toUpperCase(),
      name: span.name,
      startTime: time(span.startTimeUnixNano),
      endTime: time(span.endTimeUnixNano),
      level: field('level') ?? 'DEFAULT',
      input: field('input'),
      output: field('output'),
      model: field('model.name'),
      usageDetails: JSON.parse(field('usage_details')) ?? {},
    }
  })
}

/** A row of the export to blob storage. */
const rowOf = ({ model, startTime, endTime, ...rest }) => ({
  ...Object.fromEntries(
    Object.entries(rest).map(([key, value]) => [key.replace(/[A-Z]/g, '_$&').toLowerCase(), value ?? '']),
  ),
  provided_model_name: model ?? '',
  start_time: startTime.replace('T', ' ').replace('Z', '000'),
  end_time: endTime.replace('T', ' ').replace('Z', '000'),
})

export const platforms = {
  'spans-langfuse.jsonl': langfuseOpenAI,
  'langfuse-api.jsonl': async (url) => [{ data: observationsOf(await langfuseOpenAI(url)), meta: {} }],
  'langfuse-rows.jsonl': async (url) => observationsOf(await langfuseOpenAI(url)).map(rowOf),
  async 'langfuse-download.jsonl'(url) {
    const { CallbackHandler } = await import('@langfuse/langchain')
    const observations = observationsOf(await otlpOf(() => withLangChain(url, [new CallbackHandler()])))
    return [{ trace: { id: observations[0].traceId, name: 'support' }, observations }]
  },

  'langsmith-uploads.jsonl': (url) =>
    uploadsOf(async (options) => {
      const { traceable } = await import('langsmith/traceable')
      const client = (await import('langsmith/wrappers/openai')).wrapOpenAI(await openAI(url), options)
      const runTool = traceable(getOrder, { name: TOOL.name, run_type: 'tool', ...options })
      await traceable(() => withOpenAI(client, runTool), { name: 'support', ...options })()
    }),
  'langsmith-anthropic.jsonl': (url) =>
    runsOf(async (options) => {
      const client = new (await import('@anthropic-ai/sdk')).Anthropic({ baseURL: url, apiKey: 'sk-test' })
      await withAnthropic((await import('langsmith/wrappers/anthropic')).wrapAnthropic(client, options))
    }),
  'langsmith-ai-sdk.jsonl': (url) =>
    runsOf(async (options) => {
      const ai = await import('ai6')
      const wrapped = (await import('langsmith/experimental/vercel')).wrapAISDK(ai, options)
      await withAiSdk({ ai: { ...ai, ...wrapped }, model: await modelOf(6, url) })
    }),
  async 'langsmith-tree.jsonl'(url) {
    const { LangChainTracer } = await import('@langchain/core/tracers/tracer_langchain')
    return treeOf(await runsOf(({ client }) => withLangChain(url, [new LangChainTracer({ client })])))
  },
}
