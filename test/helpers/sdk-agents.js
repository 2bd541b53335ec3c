// One small agent on each SDK, with clients built at import time as real agents have them.
import { createAnthropic } from '@ai-sdk/anthropic'
import { openai as aiOpenAI } from '@ai-sdk/openai'
import Anthropic from '@anthropic-ai/sdk'
import { betaZodTool } from '@anthropic-ai/sdk/helpers/beta/zod'
import { ChatAnthropic } from '@langchain/anthropic'
import { tool as langchainTool } from '@langchain/core/tools'
import { ChatOpenAI } from '@langchain/openai'
import { generateText, stepCountIs, streamText, tool } from 'ai'
import OpenAI from 'openai'
import { z } from 'zod'

const model = 'scripted'
const [name, description] = ['get_weather', 'Current weather']
const schema = z.object({ city: z.string() })
const weather = ({ city }) => JSON.stringify({ city, celsius: 12 })

const anthropic = new Anthropic()
const openai = new OpenAI()
const aiModels = {
  anthropic: createAnthropic({ baseURL: `${process.env.ANTHROPIC_BASE_URL ?? 'http://127.0.0.1:9'}/v1` })(
    model,
  ),
  chat: aiOpenAI.chat(model),
  responses: aiOpenAI.responses(model),
}

async function anthropicRunner({ prompt, input }, stream) {
  const tools = [betaZodTool({ name, description, inputSchema: schema, run: weather })]
  const request = {
    model,
    max_tokens: 500,
    system: prompt,
    messages: [{ role: 'user', content: input }],
    tools,
    stream,
  }
  const { content } = await anthropic.beta.messages.toolRunner(request).runUntilDone()
  return content.at(-1).text
}

function openaiChat({ prompt, input }, stream) {
  const definition = {
    name,
    description,
    parameters: z.toJSONSchema(schema),
    parse: JSON.parse,
    function: weather,
  }
  const messages = [
    { role: 'system', content: prompt },
    { role: 'user', content: input },
  ]
  return openai.chat.completions
    .runTools({ model, messages, stream, tools: [{ type: 'function', function: definition }] })
    .finalContent()
}

async function openaiResponses({ prompt, input }, stream) {
  const tools = [{ type: 'function', name, description, parameters: z.toJSONSchema(schema) }]
  const items = [{ role: 'user', content: input }]
  for (;;) {
    const request = { model, instructions: prompt, input: items, tools }
    const { output } = await (stream
      ? openai.responses.stream(request).finalResponse()
      : openai.responses.create(request))
    const call = output.find(({ type }) => type === 'function_call')
    if (!call) return output.at(-1).content[0].text
    items.push(...output, {
      type: 'function_call_output',
      call_id: call.call_id,
      output: weather(JSON.parse(call.arguments)),
    })
  }
}

const aiSdk =
  (api) =>
  async ({ prompt, input }, stream) => {
    const tools = { [name]: tool({ description, inputSchema: schema, execute: weather }) }
    const request = {
      model: aiModels[api],
      system: prompt,
      prompt: input,
      tools,
      stopWhen: stepCountIs(4),
      maxOutputTokens: 500,
    }
    return (await (stream ? streamText(request) : generateText(request))).text
  }

const langchain =
  (Chat) =>
  async ({ prompt, input }, streaming) => {
    const bound = langchainTool(weather, { name, description, schema })
    const chat = new Chat({ model }).bindTools([bound])
    const messages = [
      ['system', prompt],
      ['user', input],
    ]
    for (;;) {
      // Not `streaming: true`, with which ChatOpenAI downloads a tokenizer.
      let reply = streaming ? undefined : await chat.invoke(messages)
      if (streaming)
        for await (const chunk of await chat.stream(messages)) reply = reply?.concat(chunk) ?? chunk
      if (!reply.tool_calls?.length) return reply.text
      messages.push(reply, await bound.invoke(reply.tool_calls[0]))
    }
  }

export const agents = {
  anthropicRunner,
  openaiChat,
  openaiResponses,
  aiAnthropic: aiSdk('anthropic'),
  aiChat: aiSdk('chat'),
  aiResponses: aiSdk('responses'),
  langchainAnthropic: langchain(ChatAnthropic),
  langchainOpenAI: langchain(ChatOpenAI),
}
