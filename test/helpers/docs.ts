import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import glob from 'fast-glob'
import { REPO } from './project.ts'

/** Every page that users read, by its path. */
export const PAGES = Object.fromEntries(
  glob
    .sync(['README.md', 'CHANGELOG.md', 'docs/**/*.md', 'skills/*/SKILL.md'], { cwd: REPO })
    .map((page) => [page, readFileSync(join(REPO, page), 'utf8')]),
)

const blocks = (page, language) =>
  Array.from(PAGES[page].matchAll(new RegExp(`^\`{3}${language}\n(.*?)^\`{3}`, 'gms')), ([, code]) => code)

/** Each `ts` block of the manual as a file: an eval, a source file that it names in its first line, or a script. */
export const EXAMPLES = Object.fromEntries(
  Object.keys(PAGES)
    .filter((page) => page !== 'CHANGELOG.md')
    .flatMap((page) =>
      blocks(page, 'ts').map((code, index) => {
        const name = `${page.replace(/\W/g, '-')}-${index + 1}`
        const isEval = /^(?:defineEval|test)\(/m.test(code)
        return [
          /^\/\/ (src\/.*)/.exec(code)?.[1] ?? (isEval ? `evals/${name}.eval.ts` : `scripts/${name}.ts`),
          code,
        ]
      }),
    ),
)

const PYTHON = `
import json, os, sys, urllib.request
body = {'model': 'claude-sonnet-5-5', 'max_tokens': 100, 'messages': [{'role': 'user', 'content': sys.argv[1]}]}
request = urllib.request.Request(os.environ['ANTHROPIC_BASE_URL'] + '/messages', json.dumps(body).encode(), {'content-type': 'application/json'})
print(json.load(urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request))['content'][0]['text'])
`

const LOG = [
  { role: 'user', content: 'Hello' },
  { role: 'assistant', content: 'Hello. How can I help?' },
]

/** What the examples expect to find in the user's project. */
export const SURROUNDINGS = {
  'src/support.md': blocks('docs/guide/gate-your-agent.md', 'md')[0],
  'evals/support.jsonl': blocks('docs/guide/get-tasks.md', 'jsonl')[0],
  'evals/stock.csv': 'input,expected,warehouse\nWhich warehouse is this?,Leeds,Leeds',
  'evals/kettle.png': Buffer.from('89504e470d0a1a0a', 'hex'),
  'logs/chat.jsonl': JSON.stringify(LOG),
  'src/tools.ts': `import { tool } from 'ai'
    import { z } from 'zod'
    const inputSchema = z.object({ id: z.string() })
    export const tools = {
      get_order: tool({ inputSchema, execute: ({ id }) => ({ id, total: id === 'B-2002' ? 250 : 20 }) }),
      refund: tool({ inputSchema, execute: () => ({ refunded: true }) }),
      escalate: tool({ inputSchema, execute: () => ({ escalated: true }) }),
    }`,
  'src/triage.ts': `import { anthropic } from '@ai-sdk/anthropic'
    import { generateText } from 'ai'
    export const triage = async ({ subject }: { subject: string }) => ({
      queue: (await generateText({ model: anthropic('claude-sonnet-5-5'), prompt: subject })).text,
    })`,
  'src/my-test.ts':
    'export const myTest = async (prompt: string, task: string) => ({ score: 100, passed: true })',
  'agent.py': PYTHON,
  'lib/auth.ts': "// @ts-nocheck\nexport const auth = () => import('next/headers')",
  'node_modules/next/package.json': '{}',
  'node_modules/next/headers.js': "throw new Error('Outside a request')",
  'node_modules/next/server.js': "throw new Error('Outside a request')",
  'lib/db.ts': "throw new Error('No database')",
  'app/api/chat/route.ts': `// @ts-nocheck
    import 'server-only'
    import { headers } from 'next/headers'
    import { after } from 'next/server'
    import { openai } from '@ai-sdk/openai'
    import { convertToModelMessages, streamText, tool } from 'ai'
    import { z } from 'zod'
    import { auth } from '@/lib/auth'
    import { saveMessages } from '@/lib/db'
    const cancelOrder = tool({ inputSchema: z.object({ id: z.string() }), needsApproval: true, execute: () => 'cancelled' })
    export async function POST(request) {
      if (!(await auth()).user) return new Response('Sign in', { status: 401 })
      after(await headers())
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
