import { expect, test } from 'vitest'
import { providerError } from './provider-error.ts'

test.for([
  ['openai', 'http://localhost:1/chat/completions', true],
  ['openai', 'http://localhost:1', true],
  ['openai-responses', 'http://localhost:1/responses', true],
  ['anthropic', 'http://localhost:1/messages', true],
  ['anthropic', 'http://localhost:1', false],
  ['openai', 'http://localhost:1/v1/chat/completions', false],
  ['openai', 'http://localhost:1/openai/deployments/a/chat/completions', false],
  ['ollama', 'http://localhost:1/api/chat', false],
])('a 404 from %s at %s suggests /v1: %s', ([api, url, suggests]) => {
  const { message } = providerError({ api, model: 'm', url, status: 404, detail: 'Not found' })
  expect(message.includes('needs to end in /v1')).toBe(suggests)
})
