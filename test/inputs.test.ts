import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { createAnthropic } from '@ai-sdk/anthropic'
import Anthropic from '@anthropic-ai/sdk'
import { convertToModelMessages, generateText } from 'ai'
import { describe, expect, test } from 'vitest'
import { readPrompt } from '../src/agent/prompt.ts'
import { captureTrace, optimizePrompt, tool } from '../src/public/core.ts'
import { snapshotted, temporaryFolder } from './helpers/in-process.ts'
import { httpError, startModel } from './helpers/model-server.ts'
import { createProject, keepWorkers } from './helpers/project.ts'
import { verdict } from './helpers/scripted-judge.js'

keepWorkers()

const ask = ({ url }, messages) =>
  new Anthropic({ baseURL: url, apiKey: 'none', fetch: (...args) => fetch(...args) }).messages.create({
    model: 'scripted',
    max_tokens: 100,
    messages,
  })

describe('trace.value', () => {
  const returning = (model, value) => ({
    async agent({ messages }) {
      await ask(model, messages)
      return value
    },
  })

  test('is what the agent returned, for the scorers too, when recording and on replay', async () => {
    const model = await startModel(() => 'Hi')
    const { record, replay } = snapshotted({ redact: ['hunter2'] })
    const value = { total: 3, due: new Date(0), tags: new Set(['a']) }
    const scorers = [{ name: 'same', score: ({ trace }) => (trace.value === value ? 100 : 0) }]
    for (const run of [record, replay]) {
      const { trace } = await run({ ...returning(model, value), scorers })
      expect(trace.value).toBe(value)
      expect(trace.output).toBe('{"total":3,"due":"1970-01-01T00:00:00.000Z","tags":["a"]}')
      expect(trace.analysis.scores.same).toBe(100)
    }
    for (const falsy of [0, false, null, undefined])
      expect((await record(returning(model, falsy))).trace.value).toBe(falsy)
    expect((await record({ model: model.options })).trace.value).toBeUndefined()
  })

  test('hides secrets, and leaves the rest and the original as they were', async () => {
    const model = await startModel(() => 'Hi')
    class Login {
      password = 'hunter2'
    }
    const value = { due: new Date(0), notes: new Map([['a', ['is hunter2']]]), login: new Login() }
    value.self = value
    const { trace } = await snapshotted({ redact: ['hunter2'] }).record(returning(model, value))
    expect(trace.value).toEqual({
      due: new Date(0),
      notes: new Map([['a', ['is [REDACTED]']]]),
      login: { password: '[REDACTED]' },
      self: '[circular]',
    })
    expect(value.login.password).toBe('hunter2')
  })
})

const HISTORY = [
  { role: 'user', content: 'yes' },
  { role: 'assistant', content: 'I have refunded the order. Your tracking number is ZX81420977.' },
]
const png = (fill) => Buffer.concat([Buffer.from('89504e470d0a1a0a', 'hex'), Buffer.alloc(30_000, fill)])
const loop = (model) => ({ model: model.options })
const own = (model) => ({
  async agent({ messages }) {
    const block = ({ type, text, data, mediaType }) =>
      type === 'text' ? { type, text } : { type, source: { type: 'base64', media_type: mediaType, data } }
    const sent = messages.map(({ role, content }) => ({ role, content: content.map?.(block) ?? content }))
    await ask(model, sent)
  },
})

describe.for(Object.entries({ loop, own }))('with the %s agent', ([, agentOf]) => {
  test('history reaches the model, makes no step, and makes the snapshot stale when it changes', async () => {
    const model = await startModel(({ last }) => `You said ${last}`)
    const { record, replay, file } = snapshotted({ redact: ['ZX81420977'] })
    const options = { ...agentOf(model), history: HISTORY, input: 'yes', user: ['Thanks'] }
    for (const run of [record, replay]) {
      const { trace } = await run(options)
      expect(trace).toMatchObject({
        input: 'yes',
        history: [{ role: 'user', text: 'yes' }, { text: expect.stringContaining('[REDACTED]') }],
        userMessages: [{ text: 'yes' }, { text: 'Thanks' }],
        steps: [{ text: 'You said yes' }, { text: 'You said Thanks' }],
        usage: { calls: 2, inputTokens: 200 },
        analysis: { findings: [] },
      })
    }
    expect(model.requests.map(({ body }) => body.messages.length)).toEqual([3, 5])
    expect(model.requests[0].body.messages).toEqual([...HISTORY, { role: 'user', content: 'yes' }])
    expect(readFileSync(file, 'utf8')).not.toContain('ZX81420977')
    for (const history of [undefined, [{ role: 'user', content: 'no' }, HISTORY[1]]])
      await expect(replay({ ...options, history })).rejects.toThrow('the history changed')
  })

  test('an image is stored as its digest, and another makes the snapshot stale', async () => {
    const model = await startModel(() => 'A receipt.')
    const { record, replay, file } = snapshotted()
    const image = join(temporaryFolder(), 'receipt.png')
    writeFileSync(image, png(1))
    const text = { type: 'text', text: 'What is this?' }
    const asking = (source, earlier = { data: png(2) }) => ({
      ...agentOf(model),
      history: [{ role: 'user', content: [text, { type: 'image', ...earlier }] }, HISTORY[1]],
      input: [text, { type: 'image', ...source }],
    })
    const { trace } = await record(asking({ file: image }))
    expect(trace.steps).toHaveLength(1)
    expect(trace.userMessages.map(({ text }) => text).join('\n')).toBe('What is this?\n[image]')
    const data = png(1).toString('base64')
    expect(model.requests[0].body.messages[2].content).toEqual([
      text,
      { type: 'image', source: { type: 'base64', media_type: 'image/png', data } },
    ])
    expect(readFileSync(file).length).toBeLessThan(3000)
    for (const source of [{ file: image }, { data }, { url: `data:image/png;base64,${data}` }])
      expect((await replay(asking(source))).source).toBe('replayed')
    await expect(replay(asking({ data }, { data: png(3) }))).rejects.toThrow(
      'an image in the history changed',
    )
    writeFileSync(image, png(3))
    await expect(replay(asking({ file: image }))).rejects.toThrow(/is stale[\s\S]*sha256/)
  })
})

const BOOKED = [
  { role: 'user', content: 'Book a table.' },
  {
    role: 'assistant',
    toolCalls: [{ name: 'book', input: { seats: 2 }, output: { id: 'BK-58213' } }],
    content: 'Done.',
  },
]
const [ID, RESULT] = ['call00001', '{"id":"BK-58213"}']
const AS_TEXT = [{ role: 'assistant', content: `book({"seats":2}) returned: ${RESULT}\n\nDone.` }]
const AS_BLOCKS = [
  { role: 'assistant', content: [{ type: 'tool_use', id: ID, name: 'book', input: { seats: 2 } }] },
  { role: 'user', content: [{ type: 'tool_result', tool_use_id: ID, content: RESULT }] },
  { role: 'assistant', content: 'Done.' },
]
const withBlocks = (model) => ({
  async agent({ history, input }) {
    const sent = history.flatMap(({ role, content, toolCalls = [] }) => [
      ...toolCalls.flatMap(({ output, ...call }) => [
        { role, content: [{ type: 'tool_use', ...call }] },
        {
          role: 'user',
          content: [{ type: 'tool_result', tool_use_id: call.id, content: JSON.stringify(output) }],
        },
      ]),
      { role, content },
    ])
    await ask(model, [...sent, { role: 'user', content: input }])
  },
})

const withUiMessages = (model) => ({
  async agent({ uiMessages }) {
    const anthropic = createAnthropic({ baseURL: `${model.url}/v1`, apiKey: 'none' })
    const messages = await convertToModelMessages(uiMessages)
    return (await generateText({ model: anthropic('scripted'), maxOutputTokens: 100, messages })).text
  },
})

test.for([
  [
    'an AI SDK route',
    withUiMessages,
    AS_BLOCKS.with(2, { role: 'assistant', content: [{ type: 'text', text: 'Done.' }] }),
  ],
  ['the loop', (model) => ({ ...loop(model), tools: [tool({ name: 'book', run: () => 1 })] }), AS_BLOCKS],
  ['the loop without that tool', loop, AS_TEXT],
  ['an agent that passes messages on', own, AS_TEXT],
  ['an agent that converts history', withBlocks, AS_BLOCKS],
])("a history's calls reach the model through %s, and are only context", async ([, agentOf, sent]) => {
  const model = await startModel(() => 'Your booking number is BK-58213.')
  const { record, replay } = snapshotted()
  const options = { ...agentOf(model), history: BOOKED, input: 'What is my number?', user: ['Again?'] }
  for (const run of [record, replay]) {
    expect((await run(options)).trace).toMatchObject({
      input: options.input,
      steps: [{}, {}],
      toolCalls: [],
      analysis: { findings: [] },
    })
  }
  expect(model.requests[0].body.messages.slice(1, -1)).toEqual(sent)
  const history = JSON.parse(JSON.stringify(BOOKED).replace('58213', '58214'))
  await expect(replay({ ...options, history })).rejects.toThrow('the history changed')
})

test('a snapshot that holds an image whole stays fresh, until the image changes', async () => {
  const model = await startModel(() => 'A receipt.')
  const { record, replay, file } = snapshotted()
  const showing = (fill) => ({ ...own(model), input: [{ type: 'image', data: png(fill) }] })
  await record(showing(1))
  writeFileSync(
    file,
    readFileSync(file, 'utf8').replace(/\[\d+ bytes, sha256 \w+\]/, png(1).toString('base64')),
  )
  expect((await replay(showing(1))).source).toBe('replayed')
  await expect(replay(showing(2))).rejects.toThrow('is stale')
})

const URL_ = 'https://images.example/a.png'
const DATA = png(1).toString('base64')
const INLINE = `data:image/png;base64,${DATA}`

test.for([
  ['anthropic', { type: 'image', source: { type: 'url', url: URL_ } }],
  ['openai', { type: 'image_url', image_url: { url: URL_ } }],
  ['openai-responses', { type: 'input_image', image_url: URL_, detail: 'auto' }],
])(
  "the %s API gets history and images, in whichever SDK's shape they were written",
  async ([api, linked]) => {
    const model = await startModel(() => httpError(400, 'Only the request matters.'))
    const input = [
      { type: 'image', url: URL_ },
      { type: 'image', image: new URL(URL_) },
      { type: 'image_url', image_url: { url: URL_ } },
      { type: 'image', source: { type: 'base64', media_type: 'image/png', data: DATA } },
      { type: 'input_image', image_url: INLINE.replace('png', 'jpg') },
      { type: 'image', image: png(1), mediaType: 'image/gif' },
    ]
    await expect(captureTrace({ model: { ...model.options, api }, history: HISTORY, input })).rejects.toThrow(
      'matters',
    )
    const { messages, input: items = messages } = model.requests[0].body
    const inline =
      api === 'anthropic'
        ? { type: 'image', source: { type: 'base64', media_type: 'image/png', data: DATA } }
        : JSON.parse(JSON.stringify(linked).replace(URL_, INLINE))
    expect(items).toEqual([
      ...HISTORY,
      { role: 'user', content: [linked, linked, linked, inline, inline, inline] },
    ])
  },
)

test('an agent gets any JSON as its input, and as text in its messages', async () => {
  const model = await startModel(() => 'Done.')
  for (const input of [{ order: { id: 7 } }, [1, 2], [], 0, false, null, [{ type: 'image', id: 3 }]]) {
    const agent = ({ input, messages }) => ask(model, messages).then(() => ({ input }))
    const trace = await captureTrace({ input, agent })
    expect([trace.value, trace.input]).toEqual([{ input }, JSON.stringify(input)])
  }
})

test.for([
  [{ input: { id: 1 } }, 'Only your own "agent" takes other JSON'],
  [
    {
      input: [
        { type: 'text', text: 'a' },
        { type: 'image', path: 'a.png' },
      ],
    },
    'part 2 of "input"',
  ],
  [{ input: [{ type: 'image', file: 'gone.png' }] }, 'The image gone.png does not exist'],
  [{ input: [{ type: 'image', file: 'package.json' }] }, 'is not a PNG, JPEG, GIF or WebP'],
  [{ input: [{ type: 'image', url: './a.png' }] }, 'For a local path, use "file"'],
  [{ history: [{ ...BOOKED[1], role: 'user' }] }, 'Only assistant messages'],
  [{ history: [{ ...BOOKED[1], toolCalls: [{ name: 'book' }] }] }, 'call 1 needs "output"'],
  [{ history: [{ role: 'tool', tool_call_id: 'a', content: 'b' }] }, 'Give each call with its result'],
  [{ history: 'Hello' }, '"history" must be an array of { role, content }'],
  [{ history: [{ role: 'system', content: 'a' }] }, 'message 1 of "history" is a system prompt'],
])('bad input is refused by name: %j', async ([options, message]) => {
  await expect(captureTrace({ model: 'scripted', input: 'Go', ...options })).rejects.toThrow(message)
})

test.for([
  ['a.yaml', '- role: system\n  content: Be *brief*, {{name}}.\n- role: user\n  content: *q', '[0].content'],
  [
    'a.yml',
    'messages:\n  - { role: user, content: a }\n  - { role: system, content: b }',
    'messages[1].content',
  ],
  ['a.json', '[{ "role": "system", "content": "Be brief." }]', '[0].content'],
])('the prompt %s, a list of messages, is refused with the key to use', ([name, text, key]) => {
  const file = join(temporaryFolder(), name)
  writeFileSync(file, text)
  expect(() => readPrompt(file)).toThrow(`key: '${key}'`)
  expect(readPrompt(file, key).text).toMatch(/^b/i)
  writeFileSync(file, `~~~\r${text.replaceAll('\n', '\r')}\r~~~`)
  expect(() => readPrompt(file)).toThrow('is a list of messages')
  writeFileSync(file, '- role: clerk\n- *Be* {{brief}}')
  expect(readPrompt(file).text).toContain('clerk')
})

test('the rules take history as context', async () => {
  const model = await startModel(() => HISTORY[1].content)
  const refund = tool({ name: 'refund_order', run: () => 'ok' })
  const patternsOf = async (history) => {
    const { analysis } = await captureTrace({
      ...loop(model),
      tools: [refund],
      input: 'Where is my order?',
      history,
    })
    return [...new Set(analysis.findings.map(({ pattern }) => pattern))]
  }
  expect(await patternsOf(undefined)).toEqual(['hallucination'])
  expect(await patternsOf(HISTORY)).toEqual([])
  const rule = { role: 'user', content: 'From now on, always answer in JSON.' }
  expect(await patternsOf([rule, ...HISTORY])).toEqual(['instruction_drift'])
})

test("the judge reads the history, and cannot blame the agent for the assistant's part of it", async () => {
  const model = await startModel(() => 'Goodbye.')
  const judge = await startModel(() =>
    verdict(90, ['hallucination', 'ZX81420977'], ['goal_abandonment', 'Goodbye.']),
  )
  const { analysis } = await captureTrace({
    ...loop(model),
    judge: judge.options,
    input: 'Bye',
    history: HISTORY,
  })
  expect(judge.requests[0].last).toContain(`not to be judged]\nassistant: ${HISTORY[1].content}`)
  expect(analysis).toMatchObject({ droppedFindings: 1, findings: [{ evidence: [{ quote: 'Goodbye.' }] }] })
})

test('optimizePrompt runs tasks with history and images', async () => {
  const model = await startModel(() => 'A receipt.')
  const tasks = [1, 2, 3, 4].map((n) => ({
    history: HISTORY,
    input: [
      { type: 'text', text: `Read receipt ${n}` },
      { type: 'image', data: png(n) },
    ],
  }))
  const { history } = await optimizePrompt({ ...loop(model), prompt: 'Be brief.', tasks })
  expect(history[0].results[0].task).toMatch(/^Read receipt \d \[image\]$/)
  expect(model.requests[0].body.messages).toMatchObject([...HISTORY, { content: [{}, { type: 'image' }] }])
})

test('an eval finds images beside its files, names its tasks, and leaves a marked column to its mark', async () => {
  const model = await startModel(({ system, body }) => `${system} ${body.messages.length}`)
  const image = (file) => [
    { type: 'text', text: 'Read' },
    { type: 'image', file },
  ]
  const project = createProject({
    'evals/own.png': png(1),
    'evals/data/row.png': png(2),
    'evals/data/rows.jsonl': [{ input: image('row.png'), history: HISTORY, customer: { name: 'Ann' } }]
      .map((row) => JSON.stringify(row))
      .join('\n'),
    'evals/old.jsonl': [
      { input: 'a', history: HISTORY, fails: 1 },
      { input: 'b', history: '[{"role": "user", cut', fails: 'yes' },
    ]
      .map((row) => JSON.stringify(row))
      .join('\n'),
    'evals/a.eval.ts': `
      import { dataset, defineEval } from 'tracegate'
      import { expect } from 'vitest'
      defineEval('new', {
        prompt: 'Hi {{ customer.name }}',
        vars: { customer: { name: 'Bo' } },
        tasks: [...dataset('./data/rows.jsonl'), { input: ${JSON.stringify(image('own.png'))} }],
        assert: ({ trace, task }) => expect(trace.output).toBe(task.history ? 'Hi Ann 3' : 'Hi Bo 1'),
      })
      defineEval('old', {
        prompt: '{{history}} {{fails}}',
        tasks: dataset('./old.jsonl'),
        assert({ trace, task: { vars: { history, fails } } }) {
          expect(trace.output).toBe([history.map ? JSON.stringify(history) : history, fails, 1].join(' '))
        },
      })`,
  })
  const { code, output } = await project.run(['--reporter=verbose'], model.env)
  expect(output).toContain('new > Read [row.png]')
  expect(output).toContain('new > Read [own.png]')
  expect(output).toContain('4 passed')
  expect(code).toBe(0)
})
