import { readFileSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { askerOf, chatReply, chatRequest, startServer } from './helpers/http-server.ts'
import { snapshotted } from './helpers/in-process.ts'
import { startModel } from './helpers/model-server.ts'
import { config, createProject, keepWorkers } from './helpers/project.ts'

keepWorkers()

test('identical requests each get their own reply, in the order in which those came', async () => {
  const ask = askerOf(
    await startServer(({ count }) => sleep(count === 1 ? 150 : 0, chatReply(`Reply ${count}`))),
  )
  async function agent() {
    const arrived = []
    const asked = await Promise.all(
      [0, 1].map(() => ask('Same').then((reply) => arrived.push(reply) && reply)),
    )
    return [asked, arrived]
  }
  const snapshot = snapshotted()
  const { trace } = await snapshot.record({ agent })
  expect(JSON.parse(trace.output)[1]).toEqual(['Reply 2', 'Reply 1'])
  expect((await snapshot.replay({ agent })).trace).toEqual(trace)
})

test('an agent that now makes its parallel calls one by one still replays', async () => {
  const ask = askerOf(
    await startServer(({ body }) => sleep(body.messages[0].content === 'Slow' ? 80 : 0, chatReply('Hi'))),
  )
  const snapshot = snapshotted()
  await snapshot.record({ agent: () => Promise.all([ask('Slow'), ask('Quick')]) })
  expect((await snapshot.replay({ agent: async () => [await ask('Slow'), await ask('Quick')] })).source).toBe(
    'replayed',
  )
})

test.for([
  [
    '/v1/messages',
    (results) => [
      {
        role: 'user',
        content: results.map(([id, content]) => ({ type: 'tool_result', tool_use_id: id, content })),
      },
    ],
  ],
  [
    '/v1/messages',
    (results) =>
      results.map(([id, content]) => ({
        role: 'user',
        content: [{ type: 'tool_result', tool_use_id: id, content }],
      })),
  ],
  [
    '/chat/completions',
    (results) => results.map(([id, content]) => ({ role: 'tool', tool_call_id: id, content })),
  ],
])('parallel results are the same in any order, and not when swapped: %s', async ([path, messagesOf]) => {
  const model = await startModel(() => 'Done.')
  const sending = (...results) => ({
    async agent() {
      const messages = [{ role: 'user', content: 'Go' }, ...messagesOf(results)]
      await fetch(model.url + path, { method: 'POST', body: JSON.stringify({ model: 'scripted', messages }) })
    },
  })
  const snapshot = snapshotted()
  await snapshot.record(sending(['a', 'sun'], ['b', 'rain']))
  expect((await snapshot.replay(sending(['b', 'rain'], ['a', 'sun']))).source).toBe('replayed')
  await expect(snapshot.replay(sending(['a', 'rain'], ['b', 'sun']))).rejects.toMatchObject({ code: 'stale' })
})

test('800 parallel calls in another order take a number of comparisons that is linear', async () => {
  const ask = askerOf(await startServer(({ body }) => chatReply(body.messages[0].content)))
  async function comparisonsAt(count) {
    const questions = Array.from({ length: count }, (_, index) => `Question ${index}`)
    const snapshot = snapshotted({ budget: { calls: count } })
    await snapshot.record({ agent: () => Promise.all(questions.map((question) => ask(question))) })
    let texts = 0
    const { trace } = await snapshot.replay({
      agent: () => Promise.all(questions.toReversed().map((question) => ask(question))),
      normalize: [(text) => ++texts && text],
    })
    expect(JSON.parse(trace.output)).toEqual(questions.toReversed())
    return texts
  }
  expect((await comparisonsAt(800)) / (await comparisonsAt(100))).toBeLessThan(9)
})

test('interleaved conversations each store their messages once', async () => {
  const model = await startModel(({ step }) => `Step ${step}`)
  async function converse(topic) {
    const messages = [{ role: 'user', content: topic }]
    while (messages.length < 20) {
      const body = JSON.stringify({ model: 'scripted', messages })
      const { content } = await (await fetch(`${model.url}/v1/messages`, { method: 'POST', body })).json()
      messages.push({ role: 'assistant', content }, { role: 'user', content: 'More' })
    }
  }
  const snapshot = snapshotted()
  await snapshot.record({ agent: () => Promise.all(['Cats', 'Dogs'].map(converse)) })
  const exchanges = readFileSync(snapshot.file, 'utf8')
    .split('\n')
    .filter((line) => line.includes('"exchange"'))
  expect(exchanges.filter((line) => line.includes('Cats'))).toHaveLength(1)
})

// Each task is a few chains of calls that run at once. Questions repeat, every reply is unique, and the answer
// holds the order in which they arrived, so any swap changes the trace. A question that follows a pause is its
// chain's own: identical requests whose order a timer decides cannot be told apart.
const call = fc.record({
  question: fc.constantFrom('a', 'b', 'c'),
  pause: fc.constantFrom(0, 0, 0, 3, 15),
  how: fc.constantFrom('fetch', 'fetch', 'stream', 'http'),
})
const plan = fc.array(fc.array(call, { minLength: 1, maxLength: 3 }), { minLength: 1, maxLength: 4 })
const fate = fc.record({ delay: fc.nat(40), fails: fc.constantFrom(...Array(10).fill(0), 429, 500, 'reset') })

test('random concurrent calls, delays and failures replay to the same trace and verdict, and are all counted', async () => {
  const seed = 20261225
  const plans = fc.sample(plan, { seed, numRuns: 60 })
  const fates = fc.sample(fate, { seed, numRuns: 997 })
  const model = await startModel(({ count }) => {
    const { delay, fails } = fates[count % fates.length]
    const raw = (response) => (fails === 'reset' ? response.destroy() : response.writeHead(fails).end('{}'))
    return { delay, text: `r${count}`, raw: fails ? raw : undefined }
  })
  const project = createProject({
    'vitest.config.ts': config('{ budget: { calls: 2000 } }'),
    'a.eval.ts': `import { appendFileSync } from 'node:fs'
      import { request } from 'node:http'
      import { text } from 'node:stream/consumers'
      import { setTimeout as sleep } from 'node:timers/promises'
      import { defineEval } from 'tracegate'
      const url = process.env.OPENAI_BASE_URL + '/chat/completions'
      async function ask({ question, how }) {
        const body = JSON.stringify({ model: 'scripted', messages: [{ role: 'user', content: question + how }], stream: how === 'stream' })
        const sent = how === 'http'
          ? new Promise((resolve, reject) => request(url, { method: 'POST' }, resolve).on('error', reject).end(body)).then(text)
          : fetch(url, { method: 'POST', body }).then((response) => response.text())
        const pieces = [...(await sent.catch(() => '')).matchAll(/"content":"(\\w*)"/g)]
        return pieces.length ? pieces.map(([, piece]) => piece).join('') : 'retry ' + (await ask({ question, how }))
      }
      const plans = ${JSON.stringify(plans)}
      defineEval('random', {
        tasks: plans.map((_, index) => 'Plan ' + index),
        async agent({ input }) {
          const arrived = []
          await Promise.all(plans[input.slice(5)].map(async (chain, index) => {
            for (const call of chain) {
              if (call.pause) await sleep(call.pause)
              arrived.push(index + ':' + (await ask(call.pause ? { ...call, question: input + index } : call)))
            }
          }))
          return arrived.join(' ')
        },
        assert({ trace, task }) {
          const passed = /[0-4]$/.test(trace.output)
          appendFileSync(process.env.LOG, JSON.stringify([task.name, passed, trace.output, trace.steps]) + '\\n')
          return passed
        },
      })`,
  })
  const runAs = async (LOG, env) => {
    const { output } = await project.run([], { ...model.env, LOG, ...env })
    // A new recording is replayed at once, and must then log the same line.
    const lines = [...new Set(project.read(LOG).trim().split('\n'))].sort()
    return { output, lines: lines.map((line) => JSON.parse(line)), tally: /Tests .*passed/.exec(output)[0] }
  }
  const live = await runAs('live.log')
  const calls = model.requests.length
  expect(live.lines).toHaveLength(60)
  expect(live.tally).toMatch(/\d\d failed \| \d\d passed/)
  expect(JSON.stringify(live.lines)).toContain('retry')
  expect(live.output).toContain(`This run spent ${calls} calls`)

  const replay = await runAs('replay.log', { CI: 'true' })
  expect(replay.lines).toEqual(live.lines)
  expect([replay.tally, model.requests.length]).toEqual([live.tally, calls])
  expect(replay.output).toContain('This run spent nothing')
})

describe('a race ends on replay as it did', () => {
  const sse = (content, finish_reason) =>
    `data: ${JSON.stringify({ choices: [{ delta: { content }, finish_reason }] })}\n\n`
  async function expectWinner(agent, winner) {
    const snapshot = snapshotted()
    for (const run of [snapshot.record, snapshot.replay])
      expect((await run({ agent })).trace.output).toBe(winner)
  }

  test.for([
    ['headers', [150, 0, 0], [0, 0, 300]],
    ['first piece', [0, 150, 0], [30, 0, 300]],
    ['first piece', [0, 150, 0], [30, 0, 0]],
  ])('for the %s of two streams', async ([goal, slow, quick]) => {
    const server = await startServer(async ({ body }, response) => {
      const [{ content }] = body.messages
      const [head, first, end] = content === 'slow' ? slow : quick
      await sleep(head)
      response.writeHead(200, { 'content-type': 'text/event-stream' }).flushHeaders()
      response.write(await sleep(first, sse(content)))
      if (end) await sleep(end)
      response.end(sse('.', 'stop'))
    })
    async function open(name) {
      const { body } = await fetch(`${server.url}/chat/completions`, {
        method: 'POST',
        body: chatRequest(name, { stream: true }),
      })
      if (goal !== 'headers') await body.getReader().read()
      return name
    }
    await expectWinner(() => Promise.race(['slow', 'quick'].map(open)), 'quick')
  })

  test('against a timer', async () => {
    const ask = askerOf(await startServer(() => sleep(500, chatReply('Paris'))))
    await expectWinner(() => Promise.race([ask('Go'), sleep(100, 'Sorry')]), 'Sorry')
  })

  test('whose loser is aborted', async () => {
    const ask = askerOf(
      await startServer(({ body }) =>
        body.messages[0].content === 'slow' ? new Promise(() => {}) : sleep(50, chatReply('quick')),
      ),
    )
    function agent() {
      const losers = new AbortController()
      return Promise.any(['slow', 'quick'].map((name) => ask(name, { signal: losers.signal }))).finally(() =>
        losers.abort(),
      )
    }
    await expectWinner(agent, 'quick')
  })
})
