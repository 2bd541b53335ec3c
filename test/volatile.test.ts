import { createHash } from 'node:crypto'
import { mkdirSync, readFileSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { Comparer } from '../src/gateway/compare/compare.ts'
import { VolatileValues } from '../src/gateway/compare/volatile.ts'
import { tool } from '../src/public/core.ts'
import { askerOf } from './helpers/http-server.ts'
import { snapshotted } from './helpers/in-process.ts'
import { startModel } from './helpers/model-server.ts'
import { config, createProject, keepWorkers } from './helpers/project.ts'

keepWorkers()

/** Creates a document, and then updates it by the id that it was given. */
function editor({ results }) {
  if (!results.length) return { calls: [['create', {}]] }
  const { id } = JSON.parse(results[0])
  return results.length === 1 ? { calls: [['update', { id }]] } : `I updated ${id}.`
}

const DOCUMENTS = `
  const create = (docs) => {
    const id = crypto.randomUUID()
    const started = performance.now()
    docs.set(id, 'draft')
    return { id, status: process.env.STATUS ?? 'draft', due: process.env.DUE ?? '2027-03-01', at: new Date().toISOString(), tookMs: performance.now() - started }
  }
  const update = (docs, id) => (docs.has(id) ? (docs.set(id, 'final'), { id, saved: true }) : 'Error: no such document')
  const shared = {
    setup: () => new Map(),
    tasks: ['Write it'],
    threshold: 100,
    assert({ trace, state }) {
      expect([...state.values()]).toEqual(['final'])
      expect(trace.output).toContain([...state.keys()][0])
    },
  }`

const documents = {
  'docs.eval.ts': `import { createAnthropic } from '@ai-sdk/anthropic'
    import { createOpenAI } from '@ai-sdk/openai'
    import { stepCountIs, streamText } from 'ai'
    import { defineEval, tool } from 'tracegate'
    import { expect } from 'vitest'
    import { z } from 'zod'
    ${DOCUMENTS}
    const input = z.object({ id: z.string() })
    defineEval('loop', { ...shared, tools: [
      tool({ name: 'create', run: (_, { state }) => create(state) }),
      tool({ name: 'update', input, run: ({ id }, { state }) => update(state, id) }),
    ] })
    const models = {
      anthropic: createAnthropic({ baseURL: process.env.ANTHROPIC_BASE_URL + '/v1' })('claude-haiku-4-5'),
      openai: createOpenAI().chat('scripted'),
    }
    for (const [name, model] of Object.entries(models))
      defineEval(name, { ...shared, agent: ({ input: prompt, state }) => streamText({ model, prompt, stopWhen: stepCountIs(5), tools: {
        create: { inputSchema: z.object({}), execute: () => create(state) },
        update: { inputSchema: input, execute: ({ id }) => update(state, id) },
      } }).text })`,
}

const CI = { CI: 'true', ANTHROPIC_BASE_URL: 'http://127.0.0.1:9' }

function inAnotherFolder(project) {
  const copy = createProject(project.files())
  mkdirSync(copy.path('node_modules/.temporary'))
  return { copy, env: { ...CI, TMPDIR: copy.path('node_modules/.temporary') } }
}

test('an agent that updates a document by its new id replays in another folder, until something else changes', async () => {
  const model = await startModel(editor)
  const project = createProject(documents)
  const recorded = await project.run([], model.env)
  expect(recorded.code, recorded.output).toBe(0)
  expect(model.requests).toHaveLength(9)

  const { copy, env } = inAnotherFolder(project)
  const replayed = await copy.run([], env)
  expect(replayed.code, replayed.output).toBe(0)
  expect((await copy.run(['-u'], model.env)).code).toBe(0)
  expect(copy.snapshots()).toEqual(project.snapshots())
  expect((await copy.cli(['mutate'], env)).output).not.toMatch(/fail|stale/i)

  for (const change of [{ STATUS: 'locked' }, { DUE: '2027-03-02' }]) {
    const { output } = await copy.run([], { ...env, ...change })
    expect(output).toMatch(/Tests +3 failed/)
    // The difference comes first, and shows only what matters.
    expect(output).not.toContain('APICallError')
    expect(output.match(/^ +\+ .*/gm)).toEqual(
      Array(3).fill(expect.stringContaining(Object.values(change)[0])),
    )
  }

  const [file, text] = Object.entries(project.snapshots())[0]
  const { stdout } = await project.cli(['show', file])
  expect(stdout).toContain(`id: ${/"id":"([\da-f-]{36})"/.exec(text)[1]}`)
  expect(stdout).toMatch(/timestamp: 2.*duration: tookMs/s)

  project.commit()
  await project.run([], { ...model.env, TRACEGATE_MODE: 'record' })
  const firstDifferences = async () =>
    JSON.parse((await project.cli(['diff', '--json'])).stdout).tasks.map(
      (task) => task.firstDifference?.after,
    )
  expect(await firstDifferences()).toEqual([undefined, undefined, undefined])
  await project.run(['-u'], { ...model.env, DUE: '2027-03-02' })
  expect(await firstDifferences()).toEqual(Array(3).fill(expect.stringContaining('2027-03-02')))
})

test('a shell agent that runs node --test in a temporary folder replays in another', async () => {
  const model = await startModel(({ system, results }) => {
    const folder = /You work in (\S+)/.exec(system)[1]
    const commands = [
      `ls -l ${folder} | cut -c 11-`,
      `cd ${folder} && node --test`,
      `cd ${folder} && sed -i s/3/2/ a.test.mjs && node --test --test-reporter=spec`,
    ]
    return commands[results.length] ? { calls: [['bash', { command: commands[results.length] }]] } : 'Fixed.'
  })
  const project = createProject({
    'shell.eval.ts': `import { spawnSync } from 'node:child_process'
      import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
      import { tmpdir } from 'node:os'
      import { join } from 'node:path'
      import Anthropic from '@anthropic-ai/sdk'
      import { defineEval } from 'tracegate'
      import { expect, onTestFinished } from 'vitest'
      defineEval('shell', {
        setup() {
          const folder = mkdtempSync(join(tmpdir(), 'agent-'))
          onTestFinished(() => rmSync(folder, { recursive: true }))
          writeFileSync(join(folder, 'a.test.mjs'), "import test from 'node:test'; import assert from 'node:assert'; test('adds', () => assert.equal(1 + 1, 3))")
          return { folder }
        },
        async agent({ input, state }) {
          const messages = [{ role: 'user', content: input }]
          for (;;) {
            const system = 'You work in ' + state.folder + ' for ' + process.cwd()
            const { content } = await new Anthropic().messages.create({ model: 'scripted', max_tokens: 99, system, messages })
            const [{ id, input: given, text }] = content
            if (text) return text
            const { stdout } = spawnSync(given.command, { shell: true, encoding: 'utf8' })
            messages.push({ role: 'assistant', content }, { role: 'user', content: [{ type: 'tool_result', tool_use_id: id, content: stdout }] })
          }
        },
        tasks: ['Fix the test'],
        assert({ trace, state }) {
          expect(readFileSync(join(state.folder, 'a.test.mjs'), 'utf8')).toContain('1 + 1, 2')
          expect(trace.toolCalls[1].outputText).toContain('fail 1')
          expect(trace.toolCalls[2].outputText).toContain('pass 1')
        },
      })`,
  })
  const recorded = await project.run([], model.env)
  expect(recorded.code, recorded.output).toBe(0)
  const { copy, env } = inAnotherFolder(project)
  const replayed = await copy.run([], { ...env, TZ: 'Asia/Tokyo' })
  expect(replayed.code, replayed.output).toBe(0)
})

test('the snapshots that --optimize keeps replay too', async () => {
  const model = await startModel((request) =>
    request.system.includes('Never update') ? 'No.' : editor(request),
  )
  const project = createProject({
    'vitest.config.ts': config("{ model: 'scripted', optimize: { propose: () => 'You edit documents.' } }"),
    'prompt.md': 'You edit documents. Never update one.',
    'docs.eval.ts': `import { defineEval, prompt, tool } from 'tracegate'
      import { expect } from 'vitest'
      ${DOCUMENTS}
      defineEval('loop', { ...shared, prompt: prompt('./prompt.md'), tools: [
        tool({ name: 'create', run: (_, { state }) => create(state) }),
        tool({ name: 'update', input: { type: 'object' }, run: ({ id }, { state }) => update(state, id) }),
      ] })`,
  })
  const { code, output } = await project.run(['--', '--optimize'], model.env)
  expect(code, output).toBe(0)
  expect((await project.run([], CI)).code).toBe(0)
})

describe('a new recording', () => {
  const callOnce = ({ results }) => (results.length ? 'Done.' : { calls: [['look', {}]] })
  const evalWith = (options) => `import { defineEval, tool } from 'tracegate'
    import { expect, vi } from 'vitest'
    const spy = vi.fn(() => 'ok')
    defineEval('agent', { tasks: ['Go'], threshold: 1, ${options} })`

  test('fails at once if it does not replay, in every reporter, and -u does not turn it green', async () => {
    const model = await startModel(callOnce)
    const project = createProject({
      'a.eval.ts': evalWith(
        "tools: [tool({ name: 'look', run: () => ({ id: crypto.randomUUID(), price: Math.random() }) })]",
      ),
      'b.eval.ts': evalWith(
        "tools: [tool({ name: 'look', sideEffects: true, run: spy })], assert: () => expect(spy).toHaveBeenCalled()",
      ),
      'c.eval.ts': evalWith(
        "tools: [tool({ name: 'look', run: () => Math.random() })], minPassRate: 0, assert: () => false",
      ),
      'd.eval.ts': evalWith("tools: [tool({ name: 'look', run: () => 'ok' })]"),
    })
    const { code, output } = await project.run(
      ['--reporter=default', '--reporter=junit', '--outputFile=junit.xml'],
      model.env,
    )
    expect(code).toBe(1)
    expect(output).toMatch(/Test Files +3 failed \| 1 passed/)
    expect(output).toMatch(
      /"agent > Go" does not replay: the result of look at step 1 changed.\s+- +"price": 0\.\d+\s+\+ +"price"/,
    )
    expect(output).toContain('match it in "normalize"')
    expect(output).toMatch(
      /fails when it is replayed, as it would in CI.\s+expected "vi.fn\(\)" to be called/,
    )
    expect(project.read('junit.xml')).toContain('tests="4" failures="3"')
    expect(model.requests).toHaveLength(8)
    expect((await project.run(['a.eval', '-u'], model.env)).output).toContain('does not replay')
  })

  test("is replayed in a worker of its own, after the file's hooks, and the global setup runs once", async () => {
    const model = await startModel(callOnce)
    const project = createProject({
      'vitest.config.ts': config(undefined, "test: { globalSetup: 'global.js' }"),
      'global.js': `import { appendFileSync } from 'node:fs'
        export default (project) => { appendFileSync('log', 'global,'); project.provide('word', 'given') }`,
      'a.eval.ts': `import { appendFileSync } from 'node:fs'
        import { afterAll, inject } from 'vitest'
        let count = 0
        afterAll(() => appendFileSync('log', 'end,'))
        ${evalWith("tools: [tool({ name: 'look', run: () => (appendFileSync('log', 'tool,'), [inject('word'), ++count]) })]")}`,
    })
    const { code, output } = await project.run([], model.env)
    expect(code, output).toBe(0)
    expect(project.read('log').replace(/^(global,)+/, '')).toBe('tool,end,tool,end,')
  })
})

test('an id that "normalize" hides stands for the new one, whatever it looks like', async () => {
  const model = await startModel(({ results: [made, saved] }) => {
    const id = made?.split(' ')[1]
    return saved ? `I updated ${id}.` : { calls: [made ? ['update', { id }] : ['create', {}]] }
  })
  const options = (id) => {
    const update = (input) => (input.id === id ? 'Saved.' : 'Error: no such document')
    const tools = [
      tool({ name: 'create', run: () => `Made ${id}` }),
      tool({ name: 'update', input: { type: 'object' }, run: update }),
    ]
    return { model: model.options, tools, normalize: [/Made [\w-]+/] }
  }
  const snapshot = snapshotted()
  await snapshot.record(options('brave-fox'))
  expect((await snapshot.replay(options('tiny-newt'))).revealed().output).toBe('I updated tiny-newt.')
})

test('parallel requests that differ in a steady id keep their own replies, in whatever order they come', async () => {
  const model = await startModel(({ input }) => `About ${/A-\d+/.exec(input)}`)
  const ask = askerOf(model)
  const agentWith = (delays) => async () => {
    const answers = ['A-1001', 'A-1002'].map((id, index) =>
      sleep(delays[index]).then(() => ask(`${id} at ${new Date().toISOString()}`)),
    )
    return (await Promise.all(answers)).join()
  }
  const snapshot = snapshotted()
  await snapshot.record({ agent: agentWith([0, 30]) })
  expect((await snapshot.check({ agent: agentWith([30, 0]) })).trace.output).toBe('About A-1001,About A-1002')
  expect(readFileSync(snapshot.file, 'utf8')).not.toContain('"kind":"id"')
})

describe('between runs of the same code', () => {
  /** Whether a third run is fresh, once the first two have been compared. */
  function isFresh(first, second, third, root = '/srv/app') {
    const learning = new VolatileValues([], '/srv/app', true)
    if (!new Comparer([], undefined, {}, learning).same(first, second)) return 'does not replay'
    return new Comparer([], undefined, {}, new VolatileValues(learning.notes, root, false)).same(first, third)
  }
  const hoursAhead = (hours, ms = 0) => new Date(Date.now() + hours * 3_600_000 + ms).toISOString()

  test.for([
    [{ id: 7 }, { id: 8 }, { id: 12 }],
    ['Ticket #48213', 'Ticket #90211', 'Ticket #10001'],
    ['http://localhost:41233/a', 'http://localhost:39001/a', 'http://localhost:50111/a'],
    ['done in 1.2s', 'done in 900ms', 'done in 14 ms'],
    [{ tookMs: 0 }, { tookMs: 0 }, { tookMs: 1 }],
    [{ abcd1234: 'a' }, { '9f9f0c0c': 'a' }, { deadbee1: 'a' }],
    ['/tmp/run-aBcDeF/x.js', '/tmp/run-QwErTy/x.js', '/private/var/folders/ab/c_d/T/run-zzzzzz/x.js'],
    ['Sun, 03 Jan 2027 01:00:00 GMT', 'Sun, 03 Jan 2027 01:00:01 GMT', new Date().toUTCString()].map(
      (text, index) => (index < 2 ? new Date(Date.now() - 9000 + index * 1000).toUTCString() : text),
    ),
    [{ expires: hoursAhead(24) }, { expires: hoursAhead(24, 5) }, { expires: hoursAhead(24, 9) }],
  ])('%j may become %j, and then %j', ([first, second, third]) => {
    expect(isFresh(first, second, third)).toBe(true)
  })

  test('the start of a hash stands for the start of the new one', () => {
    const [old, now] = ['192c7d93', 'fe0a11b2'].map((start) => start.repeat(5))
    const volatile = new VolatileValues([], '/srv/app', true)
    volatile.reconcile(`commit ${old}`, `commit ${now}`)
    expect(volatile.toCurrent('git show 192c7d9 192c7d93')).toBe('git show fe0a11b fe0a11b2')
  })

  test("the project's folder may move", () => {
    expect(isFresh('in /srv/app/src', 'in /srv/app/src', 'in /home/runner/app/src', '/home/runner/app')).toBe(
      true,
    )
    expect(isFresh('in /srv/app/src', 'in /srv/app/src', 'in /home/runner/app/lib', '/home/runner/app')).toBe(
      false,
    )
  })

  test.for([
    [{ status: 'shipped' }, { status: 'pending' }],
    [{ status: 'status_open' }, { status: 'status_done' }],
    [{ status: 'expired' }, { status: 'shipped' }],
    [{ items: 3 }, { items: 5 }],
    [{ code: 200 }, { code: 500 }],
    [{ celsius: 21.5 }, { celsius: 17.25 }],
    [{ model: 'gpt-4' }, { model: 'gpt-5' }],
  ])('%j and %j are no generated values', ([first, second]) => {
    expect(isFresh(first, second, first)).toBe('does not replay')
  })

  test.for([
    [{ id: 'ab12cd34' }, { id: '99ff00aa' }, { id: 'not_found' }],
    [{ id: 'ab12cd34' }, { id: '99ff00aa' }, { id: null }],
    ['doc_ab12cd34', 'doc_99ff00aa', 'img_77aa11bb'],
    ['ab12cd34-draft', '99ff00aa-draft', '77aa11bb-final'],
    [
      ['ab12cd34', 'ab12cd34'],
      ['99ff00aa', '99ff00aa'],
      ['77aa11bb', '66cc22dd'],
    ],
    [
      ['ab12cd34', 'ef56ab78'],
      ['99ff00aa', '88ee11bb'],
      ['77aa11bb', '77aa11bb'],
    ],
    [
      { tookMs: 3, count: 3 },
      { tookMs: 4, count: 3 },
      { tookMs: 5, count: 5 },
    ],
    [{ durationMs: 3000 }, { durationMs: 3000 }, { durationMs: 0 }],
    [{ timeoutMs: 1 }, { timeoutMs: 1 }, { timeoutMs: 0 }],
    [{ expires: hoursAhead(24) }, { expires: hoursAhead(24, 5) }, { expires: hoursAhead(24 * 30) }],
    [{ expires: hoursAhead(0.25) }, { expires: hoursAhead(0.25, 5) }, { expires: hoursAhead(-0.25) }],
    [{ expires: hoursAhead(24) }, { expires: hoursAhead(24, 5) }, { expires: hoursAhead(23) }],
    ['ord_3X-jUZqU', 'ord_p9Kw_1Zz', 'ord_undefined'],
    [
      'ab12cd34-0000-4000-8000-00000000000a',
      '99ff00aa-0000-4000-8000-00000000000b',
      '00000000-0000-0000-0000-000000000000',
    ],
    ['/tmp/fixture/a', '/tmp/fixture/a', '/tmp/other/a'],
  ])('after %j and %j, %j is a change', ([first, second, third]) => {
    expect(isFresh(first, second, third)).toBe(false)
  })

  test('any generated value may differ, and no change beside it is taken for one', () => {
    const hex = (length) => fc.stringMatching(new RegExp(`^\\d[a-f][\\da-f]{${length - 2}}$`))
    const three = (value) => fc.uniqueArray(value, { minLength: 3, maxLength: 3 })
    const named = (name, value) => three(value).map((values) => ({ name, values }))
    const generated = fc.oneof(
      named('ref', fc.uuid()),
      named(
        'key',
        hex(12).map((text) => `doc_${text}`),
      ),
      named('orderId', fc.integer({ min: 10_000, max: 99_999 })),
      named(
        'at',
        fc.integer({ min: 0, max: 60_000 }).map((ms) => hoursAhead(0, ms)),
      ),
      named(
        'elapsed',
        fc.integer({ min: 1, max: 99_999 }).map((count) => count / 100),
      ),
      named(
        'folder',
        hex(6).map((text) => `/tmp/work-${text}/src`),
      ),
      named(
        'url',
        fc.integer({ min: 1024, max: 65_535 }).map((port) => `http://127.0.0.1:${port}/`),
      ),
    )
    // These look generated too, and are told apart only by having stayed the same.
    const steady = fc
      .oneof(
        generated,
        named('status', fc.constantFrom('open', 'shipped', 'failed', 'on_hold')),
        named('count', fc.integer({ min: 0, max: 9 })),
        named(
          'due',
          fc.integer({ min: 10, max: 28 }).map((day) => `2027-03-${day}`),
        ),
      )
      .filter(({ name }) => name !== 'elapsed')
    const writers = [
      (fields) => fields,
      JSON.stringify,
      (fields) =>
        fields
          .flatMap(Object.entries)
          .map((pair) => pair.join(': '))
          .join('\n'),
    ]
    fc.assert(
      fc.property(
        fc.array(generated, { minLength: 1, maxLength: 4 }),
        steady,
        fc.nat(4),
        fc.constantFrom(...writers),
        (moving, fixed, place, write) => {
          const all = [...moving, fixed].flatMap(({ values }) =>
            values.map((value) => String(value).replace(/^http.*:|\/$/g, '')),
          )
          fc.pre(new Set(all).size === all.length)
          const run = (index, own = 0) =>
            write(
              moving
                .map(({ name, values }) => ({ [name]: values[index] }))
                .toSpliced(place, 0, { [fixed.name]: fixed.values[own] }),
            )
          expect(isFresh(run(0), run(1), run(2))).toBe(true)
          expect(isFresh(run(0), run(1), run(2, 1))).toBe(false)
        },
      ),
      { seed: 20270103, numRuns: 400 },
    )
  })

  let seed = 0
  const randomBytes = (count) => createHash('sha256').update(`${seed++}`).digest().subarray(0, count)

  test.for([
    ['hex', () => randomBytes(8).toString('hex')],
    ['base64url', () => randomBytes(16).toString('base64url')],
    ['base64', () => randomBytes(16).toString('base64')],
    ['base 36', () => `t_${randomBytes(8).readBigUInt64BE().toString(36)}`],
  ])('%s is learned whatever characters it happens to have', ([, make]) => {
    const misses = Array.from({ length: 200 }, () => [make(), make(), make()]).filter(
      (ids) => isFresh(...ids.map((id) => `Created ${id}.`)) !== true,
    )
    expect(misses).toEqual([])
  })
})
