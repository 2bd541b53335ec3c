import Anthropic from '@anthropic-ai/sdk'
import { betaTool } from '@anthropic-ai/sdk/helpers/beta/json-schema'
import { betaZodTool } from '@anthropic-ai/sdk/helpers/beta/zod'
import OpenAI from 'openai'
import { defineEval, mcpTools } from 'tracegate'
import { afterAll, expect } from 'vitest'
import { z } from 'zod'

const outputs = (trace) => trace.toolCalls.map(({ output }) => output)

defineEval('runnable tools', {
  tools: [
    betaZodTool({
      name: 'zod',
      description: 'A',
      inputSchema: z.object({ n: z.number().optional() }),
      run: () => 'a',
    }),
    {
      ...betaTool({
        name: 'plain',
        description: 'B',
        inputSchema: { type: 'object' },
        run: () => `${Math.random()}`,
      }),
      sideEffects: true,
    },
  ],
  tasks: ['Call each tool.'],
  assert: ({ trace }) => expect(outputs(trace)).toEqual(['a', expect.stringMatching(/^0\./)]),
})

const server = {
  command: process.execPath,
  args: ['mcp-server.js'],
  env: { STOCK: '4' },
  cwd: import.meta.dirname,
}
const started = await mcpTools(server)
afterAll(started.close)

defineEval('a started MCP server', {
  tools: started,
  threshold: 0,
  tasks: ['Call each tool.'],
  assert({ trace }) {
    expect(trace).toCallToolsInOrder(['shop_stock', 'structured', 'picture', 'log', 'broken', 'order'])
    expect(trace.toolCalls[0].output).toBe('4')
    expect(trace.toolCalls[4]).toMatchObject({ isError: true, output: 'Error: No disk' })
  },
})

const client = {
  listTools: async () => ({
    tools: ['roll', 'hidden'].map((name) => ({
      name,
      inputSchema: { type: 'object' },
      annotations: { readOnlyHint: true },
    })),
  }),
  callTool: async () => ({ content: [{ type: 'text', text: `${Math.random()}` }] }),
  close: async () => {},
}

defineEval('a connected MCP client', {
  tools: await mcpTools(client, { only: ['roll'], onReplay: 'recorded', timeout: 5000 }),
  tasks: ['Call each tool.'],
  assert: ({ trace }) => expect(outputs(trace)).toEqual([expect.stringMatching(/^0\./)]),
})

// The SDKs' own readers check the streams that are rebuilt from a recorded reply.
const [anthropic, openai] = [new Anthropic(), new OpenAI()]
const model = 'scripted'
const agents = {
  anthropic: ({ messages }) => anthropic.messages.stream({ model, max_tokens: 100, messages }).finalText(),
  chat: ({ messages }) => openai.chat.completions.stream({ model, messages }).finalContent(),
  responses: async ({ input }) =>
    (await openai.responses.stream({ model, input }).finalResponse()).output.at(-1).content[0].text,
}

for (const [name, agent] of Object.entries(agents)) {
  defineEval(`${name} on its SDK`, {
    agent,
    tasks: ['Hello'],
    assert: ({ trace }) => expect(trace.output).toBe('Hi.'),
  })
}
