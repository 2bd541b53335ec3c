// One small agent on each provider's SDKs. Credentials, projects and regions come from the environment.
import { setTimeout as sleep } from 'node:timers/promises'
import { createAmazonBedrock } from '@ai-sdk/amazon-bedrock'
import { createBedrockAnthropic } from '@ai-sdk/amazon-bedrock/anthropic'
import { createCohere } from '@ai-sdk/cohere'
import { createGoogleGenerativeAI } from '@ai-sdk/google'
import { createVertex } from '@ai-sdk/google-vertex'
import { createVertexAnthropic } from '@ai-sdk/google-vertex/anthropic'
import { AnthropicBedrock } from '@anthropic-ai/bedrock-sdk'
import { AnthropicVertex } from '@anthropic-ai/vertex-sdk'
import {
  BedrockRuntimeClient,
  ConverseCommand,
  ConverseStreamCommand,
  InvokeModelCommand,
  InvokeModelWithResponseStreamCommand,
} from '@aws-sdk/client-bedrock-runtime'
import { GoogleGenAI } from '@google/genai'
import { NodeHttpHandler } from '@smithy/node-http-handler'
import { createGateway, embed, embedMany, generateText, rerank, stepCountIs, streamText, tool } from 'ai'
import { Ollama } from 'ollama'
import { z } from 'zod'

const { env } = process
const url = env.SERVER_URL
const [name, description] = ['get_weather', 'Current weather']
const inputSchema = z.object({ city: z.string() })
const parameters = z.toJSONSchema(inputSchema)

/** The first call ends last. */
async function weather({ city }) {
  if (city === 'Paris') await sleep(20)
  return { celsius: city === 'Paris' ? 12 : 20 }
}

const GEMINI = 'gemini-2.5-flash'
const CLAUDE = 'claude-sonnet-4-6'
const BEDROCK_CLAUDE = `${env.AWS_REGION.slice(0, 2)}.anthropic.${CLAUDE}`
const publishers = `${url}/v1/projects/${env.GOOGLE_VERTEX_PROJECT}/locations/${env.GOOGLE_VERTEX_LOCATION}/publishers`

const genai = new GoogleGenAI({ httpOptions: { baseUrl: url } })
const genaiVertex = new GoogleGenAI({ vertexai: true, httpOptions: { baseUrl: url } })
const claudeVertex = new AnthropicVertex({ baseURL: `${url}/v1` })
const claudeBedrock = new AnthropicBedrock({ baseURL: url })
const aws = new BedrockRuntimeClient({ endpoint: url, requestHandler: new NodeHttpHandler() })
const ollama = new Ollama({ host: url })
const google = createGoogleGenerativeAI({ baseURL: `${url}/v1beta` })
const vertex = createVertex({ baseURL: `${publishers}/google` })
const bedrock = createAmazonBedrock({ baseURL: url })
const cohere = createCohere({ baseURL: `${url}/v2` })
globalThis.AI_SDK_DEFAULT_PROVIDER = createGateway({ baseURL: `${url}/v3/ai` })

async function all(events) {
  const list = []
  for await (const event of await events) list.push(event)
  return list
}

// Each agent returns what its client saw.

const aiSdk =
  (model, execute = weather) =>
  async ({ prompt, input }, stream) => {
    const tools = { [name]: tool({ description, inputSchema, execute }) }
    const request = {
      model,
      system: prompt,
      prompt: input,
      tools,
      stopWhen: stepCountIs(3),
      maxOutputTokens: 500,
    }
    if (!stream) return (await generateText(request)).steps.map(({ response }) => response.body)
    const parts = await all(streamText({ ...request, includeRawChunks: true }).fullStream)
    return parts.flatMap(({ type, rawValue, text, error }) => {
      if (type === 'error') throw error
      return rawValue ?? text ?? []
    })
  }

const genaiChat =
  (client) =>
  async ({ prompt, input }, stream) => {
    const schema = { type: 'OBJECT', properties: { city: { type: 'STRING' } }, required: ['city'] }
    const tools = [{ functionDeclarations: [{ name, description, parameters: schema }] }]
    const chat = client.chats.create({ model: GEMINI, config: { systemInstruction: prompt, tools } })
    const send = async (message) =>
      stream ? all(chat.sendMessageStream({ message })) : [await chat.sendMessage({ message })]
    const first = await send(input)
    const results = first
      .flatMap((reply) => reply.functionCalls ?? [])
      .map(async ({ args }) => ({ functionResponse: { name, response: { output: await weather(args) } } }))
    return [...first, ...(await send(await Promise.all(results)))].map(
      ({ sdkHttpResponse, ...reply }) => reply,
    )
  }

async function geminiRest({ prompt, input }, stream) {
  const method = stream ? 'streamGenerateContent' : 'generateContent'
  const body = {
    system_instruction: { parts: { text: prompt } },
    tools: { function_declarations: [{ name, description, parameters }] },
    contents: [{ role: 'user', parts: [{ text: input }] }],
  }
  const send = async () =>
    [await post(`/v1/models/${GEMINI}:${method}?key=${env.GEMINI_API_KEY}`, body)].flat()
  const first = await send()
  const parts = first.flatMap(({ candidates }) => candidates[0].content.parts)
  const results = parts
    .filter((part) => part.functionCall)
    .map(async ({ functionCall }) => ({
      function_response: { name, response: await weather(functionCall.args) },
    }))
  body.contents.push({ role: 'model', parts }, { role: 'user', parts: await Promise.all(results) })
  return [...first, ...(await send())]
}

const genaiInteractions =
  (client) =>
  async ({ prompt, input }, stream) => {
    const request = {
      model: GEMINI,
      system_instruction: prompt,
      tools: [{ type: 'function', name, description, parameters }],
      stream,
    }
    async function send(fields) {
      const reply = client.interactions.create({ ...request, ...fields })
      return stream ? all(reply) : (await reply).steps
    }
    const first = await send({ input })
    const results = first
      .map((item) => item.step ?? item)
      .filter(({ type }) => type === 'function_call')
      .map(async ({ id }) => ({
        type: 'function_result',
        call_id: id,
        name,
        result: await weather({ city: id.slice(5) }),
      }))
    return [first, await send({ previous_interaction_id: 'first', input: await Promise.all(results) })]
  }

const claude =
  (client, model) =>
  async ({ prompt, input }, stream) => {
    const messages = [{ role: 'user', content: input }]
    const request = {
      model,
      max_tokens: 500,
      system: prompt,
      messages,
      tools: [{ name, description, input_schema: parameters }],
    }
    const seen = []
    const send = () =>
      stream
        ? client.messages
            .stream(request)
            .on('streamEvent', (event) => seen.push(structuredClone(event)))
            .finalMessage()
        : client.messages.create(request)
    const { content } = await send()
    const results = content
      .filter(({ type }) => type === 'tool_use')
      .map(async (call) => ({
        type: 'tool_result',
        tool_use_id: call.id,
        content: JSON.stringify(await weather(call.input)),
      }))
    messages.push({ role: 'assistant', content }, { role: 'user', content: await Promise.all(results) })
    return [content, (await send()).content, seen]
  }

async function awsConverse({ prompt, input }, stream) {
  const request = {
    modelId: `arn:aws:bedrock:${env.AWS_REGION}:123456789012:inference-profile/${BEDROCK_CLAUDE}`,
    system: [{ text: prompt }, { cachePoint: { type: 'default' } }],
    toolConfig: { tools: [{ toolSpec: { name, description, inputSchema: { json: parameters } } }] },
    messages: [{ role: 'user', content: [{ text: input }] }],
  }
  const seen = []
  async function send() {
    if (!stream) return (await aws.send(new ConverseCommand(request))).output.message.content
    const events = await all((await aws.send(new ConverseStreamCommand(request))).stream)
    seen.push(events)
    return events.flatMap(({ contentBlockStart: block }) => {
      if (!block) return []
      const pieces = events.filter(
        (event) => event.contentBlockDelta?.contentBlockIndex === block.contentBlockIndex,
      )
      const input = JSON.parse(pieces.map((event) => event.contentBlockDelta.delta.toolUse.input).join(''))
      return { toolUse: { ...block.start.toolUse, input } }
    })
  }
  const content = await send()
  const results = content
    .filter((block) => block.toolUse)
    .map(async ({ toolUse }) => ({
      toolResult: { toolUseId: toolUse.toolUseId, content: [{ json: await weather(toolUse.input) }] },
    }))
  request.messages.push({ role: 'assistant', content }, { role: 'user', content: await Promise.all(results) })
  return [content, await send(), seen]
}

async function ollamaChat({ prompt, input }, stream) {
  const messages = [
    { role: 'system', content: prompt },
    { role: 'user', content: input },
  ]
  const request = {
    model: 'qwen3',
    messages,
    stream,
    tools: [{ type: 'function', function: { name, description, parameters } }],
  }
  const send = async () => (stream ? all(ollama.chat(request)) : [await ollama.chat(request)])
  const first = await send()
  const tool_calls = first.flatMap(({ message }) => message.tool_calls ?? [])
  messages.push({ role: 'assistant', content: '', tool_calls })
  for (const call of tool_calls)
    messages.push({
      role: 'tool',
      tool_name: name,
      content: JSON.stringify(await weather(call.function.arguments)),
    })
  return [first, await send()]
}

async function post(path, body) {
  const headers = { 'content-type': 'application/json' }
  return (await fetch(url + path, { method: 'POST', headers, body: JSON.stringify(body) })).json()
}

/** Each name starts with the API that the agent calls. */
export const agents = {
  'gemini genai': genaiChat(genai),
  'gemini ai': aiSdk(google(GEMINI)),
  'gemini rest': geminiRest,
  'gemini-interactions genai': genaiInteractions(genai),
  'vertex-gemini genai': genaiChat(genaiVertex),
  'vertex-gemini ai': aiSdk(vertex(GEMINI)),
  'vertex-gemini-interactions genai': genaiInteractions(genaiVertex),
  'vertex-anthropic sdk': claude(claudeVertex, CLAUDE),
  'vertex-anthropic ai': aiSdk(createVertexAnthropic({ baseURL: `${publishers}/anthropic/models` })(CLAUDE)),
  'bedrock-anthropic sdk': claude(claudeBedrock, BEDROCK_CLAUDE),
  'bedrock-anthropic ai': aiSdk(createBedrockAnthropic({ baseURL: url })(BEDROCK_CLAUDE)),
  'bedrock-converse aws': awsConverse,
  'bedrock-converse ai': aiSdk(bedrock(BEDROCK_CLAUDE)),
  'ai-gateway ai': aiSdk('openai/gpt-5'),
  'ollama sdk': ollamaChat,
  'cohere ai': aiSdk(cohere('command-a-03-2025')),
}

const text = 'Some text'
const embedding = async (model) => (await embed({ model, value: text })).embedding
const ranking = async (model) => (await rerank({ model, query: 'Which?', documents: [text] })).ranking
const counting = { messages: [{ role: 'user', content: text }] }
const llama = {
  modelId: 'meta.llama3-1-8b-instruct-v1:0',
  contentType: 'application/json',
  body: JSON.stringify({ prompt: text }),
}

/** Calls that make no step. Each name starts with its API. */
export const otherCalls = {
  'gemini-embeddings genai': async () =>
    (await genai.models.embedContent({ model: 'gemini-embedding-001', contents: text })).embeddings,
  'gemini-embeddings ai': () => embedding(google.embeddingModel('gemini-embedding-001')),
  'gemini-count-tokens genai': async () =>
    (await genai.models.countTokens({ model: GEMINI, contents: text })).totalTokens,
  'vertex-gemini-count-tokens genai': async () =>
    (await genaiVertex.models.countTokens({ model: GEMINI, contents: text })).totalTokens,
  'vertex-gemini-embeddings ai': () => embedding(vertex.embeddingModel('gemini-embedding-2')),
  'vertex-predict genai': async () =>
    (await genaiVertex.models.embedContent({ model: 'gemini-embedding-001', contents: text })).embeddings,
  'vertex-predict ai': () => embedding(vertex.embeddingModel('gemini-embedding-001')),
  'vertex-anthropic-count-tokens sdk': () =>
    claudeVertex.messages.countTokens({ model: CLAUDE, ...counting }),
  'bedrock-count-tokens sdk': () =>
    claudeBedrock.messages.countTokens({ model: BEDROCK_CLAUDE, ...counting }),
  'bedrock-invoke ai': () => embedding(bedrock.embeddingModel('amazon.titan-embed-text-v2:0')),
  'bedrock-invoke aws': async () =>
    JSON.parse((await aws.send(new InvokeModelCommand(llama))).body.transformToString()),
  'bedrock-invoke aws streamed': async () =>
    (await all((await aws.send(new InvokeModelWithResponseStreamCommand(llama))).body)).map(({ chunk }) =>
      Buffer.from(chunk.bytes).toString(),
    ),
  'bedrock-rerank ai': () => ranking(bedrock.rerankingModel('cohere.rerank-v3-5:0')),
  'ai-gateway-embeddings ai': () => embedding('openai/text-embedding-3-small'),
  'ai-gateway-rerank ai': () => ranking('cohere/rerank-v3.5'),
  'ollama-embeddings sdk': () => ollama.embed({ model: 'nomic-embed-text', input: text }),
  'ollama-embeddings sdk legacy': () => ollama.embeddings({ model: 'nomic-embed-text', prompt: text }),
  'ollama-load sdk': () => ollama.generate({ model: 'qwen3', prompt: '', keep_alive: '1h' }),
  'cohere-embeddings ai': () => embedding(cohere.embeddingModel('embed-v4.0')),
  'rerank ai': () => ranking(cohere.rerankingModel('rerank-v3.5')),
  'rerank voyage': () => post('/v1/rerank', { model: 'rerank-2.5', query: 'Which?', documents: [text] }),
}

export const ollamaGenerate = ({ prompt, input }, stream) => {
  const reply = ollama.generate({ model: 'qwen3', system: prompt, prompt: input, stream })
  return stream ? all(reply) : reply
}

/** Embeds its notes and the question, then answers with a tool that calls a REST service. */
export async function ragAgent({ prompt, input }, stream) {
  const model = google.embeddingModel('gemini-embedding-001')
  const notes = ['Give temperatures in Celsius.', 'Name each city.']
  const [{ embeddings }, question] = await Promise.all([
    embedMany({ model, values: notes }),
    embed({ model, value: input }),
  ])
  const scores = embeddings.map((vector) => vector[0] * question.embedding[0])
  const restWeather = async ({ city }) =>
    (await fetch(`${url}/weather?city=${city}&api_key=${env.WEATHER_KEY}`)).json()
  const note = notes[scores.indexOf(Math.max(...scores))]
  return aiSdk(google(GEMINI), restWeather)({ prompt: `${prompt} ${note}`, input }, stream)
}
