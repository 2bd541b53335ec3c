import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { LLMock } from '@copilotkit/aimock'
import { expect, onTestFinished, test } from 'vitest'
import { createProject, REPO } from './helpers/project.ts'

const PYTHON = `
import json, os, sys, urllib.request
body = {'model': 'claude-sonnet-5-5', 'max_tokens': 100, 'messages': [{'role': 'user', 'content': sys.argv[1]}]}
request = urllib.request.Request(os.environ['ANTHROPIC_BASE_URL'] + '/v1/messages', json.dumps(body).encode(), {'content-type': 'application/json'})
print(json.load(urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request))['content'][0]['text'])
`

const calls = (name, input = {}) => ({ toolCalls: [{ name, arguments: JSON.stringify(input) }] })
const REPLIES = {
  'How long can I return things?': [{ content: 'For 30 days.' }],
  'I want my money back.': [calls('transfer_to_Refunds'), { content: 'Send the item back first.' }],
  'Fix the typo in greet.js.': [
    calls('read_file', { path: 'greet.js' }),
    calls('write_file', { path: 'greet.js', text: "export const greeting = 'Hello'" }),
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
  const project = createProject({ ...Object.fromEntries(files), 'agent.py': PYTHON })
  const urls = { OPENAI_BASE_URL: `${url}/v1`, ANTHROPIC_BASE_URL: url }

  const key = 'sk-test-0123456789'
  const recorded = await project.run([], { ...urls, OPENAI_API_KEY: key, ANTHROPIC_API_KEY: key })
  expect(recorded.output).toContain('8 tasks: 8 passed')
  const requests = mock.getRequests().length
  const replayed = await project.run([], { ...urls, CI: 'true' })
  expect([replayed.code, replayed.output]).toEqual([0, expect.stringContaining('8 tasks: 8 passed')])
  expect(mock.getRequests()).toHaveLength(requests)
})
