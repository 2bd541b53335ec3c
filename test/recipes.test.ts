import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { LLMock } from '@copilotkit/aimock'
import { expect, onTestFinished, test } from 'vitest'
import { config, createProject, REPO } from './helpers/project.ts'

const PYTHON = `
import json, os, sys, urllib.request
body = {'model': 'claude-sonnet-5-5', 'max_tokens': 100, 'messages': [{'role': 'user', 'content': sys.argv[1]}]}
request = urllib.request.Request(os.environ['ANTHROPIC_BASE_URL'] + '/v1/messages', json.dumps(body).encode(), {'content-type': 'application/json'})
print(json.load(urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request))['content'][0]['text'])
`

/** What the recipes take to be in the user's project. */
const PROJECT = {
  'vitest.config.ts': config(undefined, "resolve: { alias: { '@': import.meta.dirname } }"),
  'agent.py': PYTHON,
  'lib/auth.ts': "export const auth = () => import('next/headers')",
  'lib/db.ts': "throw new Error('No database')",
  'app/api/chat/route.ts': `import 'server-only'
    import { openai } from '@ai-sdk/openai'
    import { convertToModelMessages, streamText, tool } from 'ai'
    import { z } from 'zod'
    import { auth } from '@/lib/auth'
    import { saveMessages } from '@/lib/db'
    const cancelOrder = tool({ inputSchema: z.object({ id: z.string() }), needsApproval: true, execute: () => 'cancelled' })
    export async function POST(request) {
      if (!(await auth()).user) return new Response('Sign in', { status: 401 })
      const { messages } = await request.json()
      return streamText({ model: openai.chat('gpt-5-mini'), messages: await convertToModelMessages(messages), tools: { cancelOrder } })
        .toUIMessageStreamResponse({ originalMessages: messages, onFinish: saveMessages })
    }`,
  'server.js': `import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js'
    import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js'
    const server = new McpServer({ name: 'docs', version: '1.0.0' })
    server.registerTool('search_docs', {}, () => ({ content: [{ type: 'text', text: 'The proxy is on port 4417.' }] }))
    await server.connect(new StdioServerTransport())`,
  'fixtures/broken-sum/sum.mjs': 'export const sum = (a, b) => a - b',
  'fixtures/broken-sum/sum.test.mjs': `import assert from 'node:assert'
    import test from 'node:test'
    import { sum } from './sum.mjs'
    test('adds', () => assert.equal(sum(1, 2), 3))`,
}

const calls = (name, input = {}) => ({ toolCalls: [{ name, arguments: JSON.stringify(input) }] })
const REPLIES = {
  'How long can I return things?': [{ content: 'For 30 days.' }],
  'I want my money back.': [calls('transfer_to_Refunds'), { content: 'Send the item back first.' }],
  'Cancel order A-1001.': [calls('cancelOrder', { id: 'A-1001' }), { content: 'It is cancelled.' }],
  'How warm is it in Oslo?': [calls('get_weather', { city: 'Oslo' }), { content: 'It is 12 °C.' }],
  'Which port does the proxy use?': [calls('search_docs'), { content: 'Port 4417.' }],
  'Make the tests pass.': [
    calls('bash', { command: 'pwd && node --test' }),
    calls('bash', { command: "echo 'export const sum = (a, b) => a + b' > sum.mjs && node --test" }),
    { content: 'I fixed it.' },
  ],
  'What can you do?': [{ content: 'I answer questions.' }],
  'I was charged twice.': [{ content: 'billing' }],
  'My parcel is late.': [{ content: 'shipping' }],
}

test('the recipes record, and then replay in CI with no key', async () => {
  const mock = new LLMock({ port: 0, host: '127.0.0.1' })
  mock.addFixture({ match: { inputText: /./ }, response: { embedding: [1, 0] } })
  for (const [userMessage, replies] of Object.entries(REPLIES)) {
    let count = 0
    mock.addFixture({ match: { userMessage }, response: () => replies[count++ % replies.length] })
  }
  const url = await mock.start()
  onTestFinished(() => mock.stop())
  const blocks = readFileSync(join(REPO, 'docs/recipes.md'), 'utf8').matchAll(/^```ts\n(.*?)^```/gms)
  const files = Array.from(blocks, ([, code], index) => [`recipe-${index}.eval.ts`, code])
  const project = createProject({ ...Object.fromEntries(files), ...PROJECT })
  const urls = { OPENAI_BASE_URL: `${url}/v1`, ANTHROPIC_BASE_URL: url }

  const key = 'sk-test-0123456789'
  const recorded = await project.run(['--project', 'evals'], {
    ...urls,
    OPENAI_API_KEY: key,
    ANTHROPIC_API_KEY: key,
  })
  expect(recorded.output).toContain('11 tasks: 11 passed')
  const requests = mock.getRequests().length
  const replayed = await project.run(['--project', 'evals'], { ...urls, CI: 'true' })
  expect([replayed.code, replayed.output]).toEqual([0, expect.stringContaining('11 tasks: 11 passed')])
  expect(mock.getRequests()).toHaveLength(requests)
})
