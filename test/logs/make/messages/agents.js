// Each agent does the run, and returns what its SDK lets one save of it, by the name of the form.
import { BedrockRuntimeClient, ConverseCommand } from '@aws-sdk/client-bedrock-runtime'
import { GoogleGenAI } from '@google/genai'
import { ChatAnthropic } from '@langchain/anthropic'
import { mapChatMessagesToStoredMessages } from '@langchain/core/messages'
import { MemorySaver } from '@langchain/langgraph'
import { ChatOpenAI } from '@langchain/openai'
import { convertMessages, Agent as MastraAgent } from '@mastra/core/agent'
import { InMemoryStore } from '@mastra/core/storage'
import { createTool } from '@mastra/core/tools'
import { Memory } from '@mastra/memory'
import * as agents from '@openai/agents'
import { NodeHttpHandler } from '@smithy/node-http-handler'
import * as langchain from 'langchain'
import { z } from 'zod'
import { PROMPT, TASK, TOOLS } from './run.js'

const apiKey = 'sk-test-0123456789'
const toolList = Object.entries(TOOLS).map(([name, tool]) => ({ name, ...tool }))
const toolsBy = (make) => Object.fromEntries(toolList.map((tool) => [tool.name, make(tool)]))
const asked = { role: 'user', content: TASK }
const claude = async (url, version) =>
  (await import(`anthropic${version}`)).createAnthropic({ baseURL: `${url}/v1`, apiKey })('claude-sonnet-4-5')

async function aiSdk4(url) {
  const { appendResponseMessages, generateText, jsonSchema } = await import('ai4')
  const { createOpenAI } = await import('openai4')
  const { response } = await generateText({
    model: createOpenAI({ baseURL: `${url}/v1`, apiKey })('gpt-4o'),
    system: PROMPT,
    messages: [asked],
    maxSteps: 5,
    tools: toolsBy(({ description, schema, run }) => ({
      description,
      parameters: jsonSchema(z.toJSONSchema(schema)),
      // In this version, a tool that throws ends the run.
      execute: (input) => run(input).catch(({ message }) => message),
    })),
  })
  return {
    model: [asked, ...response.messages],
    ui: appendResponseMessages({ messages: [{ id: 'u', ...asked }], responseMessages: response.messages }),
  }
}

const aiSdk = (version) => async (url) => {
  const { readUIMessageStream, stepCountIs, streamText } = await import(`ai${version}`)
  const result = streamText({
    model: await claude(url, version),
    system: PROMPT,
    messages: [asked],
    stopWhen: stepCountIs(5),
    tools: toolsBy(({ description, schema, run }) => ({ description, inputSchema: schema, execute: run })),
  })
  const stream = result.toUIMessageStream({ onError: ({ message }) => message })
  const states = await Array.fromAsync(readUIMessageStream({ stream }))
  const added = (await result.responseMessages) ?? (await result.response).messages
  return {
    model: { system: PROMPT, messages: [asked, ...added] },
    ui: [{ id: 'u', role: 'user', parts: [{ type: 'text', text: TASK }] }, states.at(-1)],
    steps: { system: PROMPT, prompt: TASK, steps: await result.steps },
  }
}

const openaiAgents = (api) => async (url) => {
  agents.setTracingDisabled(true)
  const modelProvider = new agents.OpenAIProvider({
    baseURL: `${url}/v1`,
    apiKey,
    useResponses: api === 'responses',
  })
  const tools = toolList.map(({ name, description, schema, run }) =>
    agents.tool({ name, description, parameters: schema, execute: run }),
  )
  const agent = new agents.Agent({ name: 'Support', instructions: PROMPT, model: 'gpt-5', tools })
  const result = await new agents.Runner({ modelProvider }).run(agent, TASK)
  return {
    history: result.history,
    items: { instructions: PROMPT, input: TASK, newItems: result.newItems },
    state: JSON.parse(result.state.toString()),
  }
}

const langGraph = (modelAt) => async (url) => {
  const checkpointer = new MemorySaver()
  const agent = langchain.createAgent({
    model: modelAt(url),
    systemPrompt: PROMPT,
    tools: toolList.map(({ run, ...tool }) => langchain.tool(run, tool)),
    checkpointer,
  })
  const config = { configurable: { thread_id: 'thread-1' } }
  const result = await agent.invoke({ messages: [asked] }, config)
  return {
    result,
    stored: mapChatMessagesToStoredMessages(result.messages),
    dump: result.messages.map((message) => ({ ...message.toDict().data, type: message.type })),
    state: await agent.graph.getState(config),
    checkpoint: await checkpointer.get(config),
    history: await Array.fromAsync(agent.graph.getStateHistory(config)),
  }
}
const chatOpenAI = (options) => (url) =>
  new ChatOpenAI({ model: 'gpt-5', apiKey, configuration: { baseURL: `${url}/v1` }, ...options })

async function mastra(url) {
  const memory = new Memory({ storage: new InMemoryStore() })
  const agent = new MastraAgent({
    id: 'support',
    name: 'Support',
    instructions: PROMPT,
    model: await claude(url, 6),
    memory,
    tools: toolsBy(({ name, description, schema, run }) =>
      createTool({ id: name, description, inputSchema: schema, execute: run }),
    ),
  })
  const result = await agent.generate(TASK, { memory: { thread: 'thread-1', resource: 'customer' } })
  const recalled = await memory.recall({ threadId: 'thread-1' })
  return {
    memory: recalled,
    rows: recalled.messages.map((message) => ({ ...message, content: JSON.stringify(message.content) })),
    result: result.messages,
    model: [asked, ...result.response.messages],
    ui: convertMessages(recalled.messages).to('AIV5.UI'),
  }
}

const outcomeOf = (name, input) =>
  TOOLS[name].run(input).then(
    (output) => ({ output }),
    ({ message }) => ({ error: message }),
  )

async function gemini(url) {
  const functionDeclarations = toolList.map(({ name, description, schema }) => ({
    name,
    description,
    parametersJsonSchema: z.toJSONSchema(schema),
  }))
  const config = { systemInstruction: PROMPT, tools: [{ functionDeclarations }] }
  const model = 'gemini-2.5-flash'
  const chat = new GoogleGenAI({ apiKey, httpOptions: { baseUrl: url } }).chats.create({ model, config })
  let response = await chat.sendMessage({ message: TASK })
  while (response.functionCalls) {
    const results = response.functionCalls.map(async ({ name, args }) => ({
      functionResponse: { name, response: await outcomeOf(name, args) },
    }))
    response = await chat.sendMessage({ message: await Promise.all(results) })
  }
  const { sdkHttpResponse, ...body } = response
  const history = chat.getHistory()
  return { history, pair: { request: { model, config, contents: history.slice(0, -1) }, response: body } }
}

async function converse(url) {
  const client = new BedrockRuntimeClient({
    endpoint: url,
    region: 'us-east-1',
    credentials: { accessKeyId: 'AKIATEST', secretAccessKey: apiKey },
    requestHandler: new NodeHttpHandler(),
  })
  const tools = toolList.map(({ name, description, schema }) => ({
    toolSpec: { name, description, inputSchema: { json: z.toJSONSchema(schema) } },
  }))
  const messages = [{ role: 'user', content: [{ text: TASK }] }]
  const request = {
    modelId: 'anthropic.claude-sonnet-4-5',
    system: [{ text: PROMPT }],
    toolConfig: { tools },
    messages,
  }
  for (;;) {
    const response = await client.send(new ConverseCommand(request))
    const { message } = response.output
    const uses = message.content.flatMap(({ toolUse }) => toolUse ?? [])
    if (!uses.length) return { pair: { request, response }, messages: [...messages, message] }
    const results = uses.map(async ({ toolUseId, name, input }) => {
      const { output, error } = await outcomeOf(name, input)
      const content = [typeof output === 'object' ? { json: output } : { text: output ?? error }]
      return { toolResult: { toolUseId, content, status: error ? 'error' : 'success' } }
    })
    messages.push(message, { role: 'user', content: await Promise.all(results) })
  }
}

export const AGENTS = {
  'ai-sdk-4': aiSdk4,
  'ai-sdk-5': aiSdk(5),
  'ai-sdk-6': aiSdk(6),
  'ai-sdk-7': aiSdk(7),
  'openai-agents': openaiAgents('responses'),
  'openai-agents-chat': openaiAgents('chat'),
  langgraph: langGraph(chatOpenAI({ useResponsesApi: false })),
  'langchain-responses': langGraph(chatOpenAI({ useResponsesApi: true })),
  'langchain-blocks': langGraph(chatOpenAI({ useResponsesApi: true, outputVersion: 'v1' })),
  'langchain-anthropic': langGraph(
    (url) => new ChatAnthropic({ model: 'claude-sonnet-4-5', apiKey, anthropicApiUrl: url, streaming: true }),
  ),
  mastra,
  gemini,
  converse,
}
