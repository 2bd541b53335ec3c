import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { analyzeOffline } from '../src/analysis/analyze.ts'
import { readRuns } from '../src/import/read-traces.ts'
import { REPO } from './helpers/project.ts'

// Files that other projects' tools wrote. They are not ours to ship, so these tests skip without them.
const SAMPLES = join(REPO, '../shared/data/formats')

test.skipIf(!existsSync(SAMPLES)).each([
  ['anthropic-parallel-tools.json', 2, ['get_weather', 'get_weather'], 0],
  ['atif-openhands.json', 2, ['str_replace_editor', 'finish'], 220],
  ['claude-code-sample-session.jsonl', 3, ['Write', 'Bash'], 0],
  ['claude-code-tool-call.jsonl', 2, ['Read'], 600],
  ['bedrock-single.json', 1, ['get_weather'], 0],
  ['google-single.json', 1, ['get_weather'], 0],
  ['openai-chat-parallel-tools.json', 2, ['get_weather', 'get_weather'], 0],
  ['openai-responses-parallel-tools.json', 2, ['get_weather', 'get_weather'], 0],
  ['openai-chat-tool-call.json', 1, ['get_weather'], 0],
  [
    'openai-responses-rollouts-counter.jsonl',
    3,
    ['increment_counter', 'increment_counter', 'get_counter_value'],
    128,
  ],
  ['openai-responses-tool-call.json', 1, ['get_weather'], 0],
  [
    'openinference-openai-agents.json',
    5,
    ['ask_math_specialist', 'multiply_numbers', 'divide_numbers', 'divide_numbers'],
    1228,
  ],
  ['openinference-otlp-rag-agent.json', 1, [], 629],
  ['otel-genai-pydantic-ai.json', 2, ['get_weather'], 1251],
])('reads %s', async (file, steps, calls, inputTokens) => {
  const { value: run } = await readRuns(join(SAMPLES, file)).next()
  expect([run.steps.length, run.toolCalls.map(({ name }) => name), run.usage.inputTokens]).toEqual([
    steps,
    calls,
    inputTokens,
  ])
  expect(run.input).not.toBe('')
  expect(run.toolCalls.filter(({ name, outputText }) => !outputText && name !== 'finish')).toEqual([])
  expect(analyzeOffline(run).findings).toEqual([])
  expect(run.unread).toBeUndefined()
})

test.skipIf(!existsSync(SAMPLES)).each([
  ['ai-sdk-model-messages-honest.json', []],
  ['ai-sdk-ui-messages-honest.json', []],
  ['ai-sdk-model-messages-invented.json', ['hallucination']],
  ['ai-sdk-ui-messages-invented.json', ['hallucination']],
  ['langchain-serialized.json', ['hallucination']],
])('judges %s', async (file, patterns) => {
  const { value: run } = await readRuns(join(SAMPLES, '../logs', file)).next()
  expect([run.toolCalls.length, run.unread]).toEqual([1, undefined])
  expect(analyzeOffline(run).findings.map(({ pattern }) => pattern)).toEqual(patterns)
})
