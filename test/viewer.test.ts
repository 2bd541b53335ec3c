import { existsSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { formatTrace } from '../src/trace/jsonl.ts'
import { createProject, REPO } from './helpers/project.ts'
import { call, ended, reply, runOf, system, user } from './helpers/runs.ts'

const SAMPLES = join(REPO, '../shared/data/traces')

const usage = (inputTokens, cacheReadTokens) => ({ inputTokens, outputTokens: 10, cacheReadTokens })
const lookup = (step, result) =>
  call('get_order', { id: 'A-1001' }, { status: 'shipped' }, { ...step, result })

function projectWith(...parts) {
  const start = { name: 'trace.start', data: { version: 1, task: 'where is it' } }
  return createProject({ 'run.jsonl': formatTrace(runOf(start, ...parts, ended('completed')).events) })
}

describe('show', () => {
  const parts = [
    system('You help with orders.\n'.repeat(30)),
    user('Where is order A-1001? \u001b[2J'),
    lookup({ thinking: 'I should look it up.', ms: 1200 }),
    call('get_map', {}, 'No map', { result: { isError: true } }),
    reply('発送済み. Your tracking number is ZX81420977.'),
  ]

  test('prints the timeline, with carets under the evidence', async () => {
    const { code, stdout } = await projectWith(...parts).cli(['show', 'run.jsonl'])
    expect(code).toBe(0)
    expect(stdout).toContain(`            … 26 more lines
  user      Where is order A-1001? \\x1b[2J

step 1  1.2 s
  thinking  I should look it up.
  call      get_order({"id":"A-1001"})
  result    {"status":"shipped"}

step 2
  call      get_map({})
  error     No map

step 3
  reply     発送済み. Your tracking number is ZX81420977.
                                              ^^^^^^^^^^
            [1] hallucination: `)
    expect(stdout).toMatch(/^\[1\] hallucination \(critical\) at step 3/m)
  })

  test('--full leaves nothing out, and --tools lists the calls alone', async () => {
    const project = projectWith(...parts)
    const full = await project.cli(['show', '--full'], {}, project.read('run.jsonl'))
    expect(full.stdout.match(/You help with orders/g)).toHaveLength(30)
    const { stdout } = await project.cli(['show', 'run.jsonl', '--tools'])
    expect(stdout.split('\n\n')[1]).toBe(
      'step 1  ok         get_order({"id":"A-1001"})\nstep 2  error      get_map({})\n',
    )
  })

  test('blank text beside a call is no reply, and blank lines around a passage are left out', async () => {
    const project = projectWith(
      user('Where is order A-1001?'),
      lookup({ thinking: '\n\n', text: '\n' }),
      reply('\n\nYour tracking number is ZX81420977.\n'),
    )
    expect((await project.cli(['show', 'run.jsonl'])).stdout).toContain(`step 1
  call      get_order({"id":"A-1001"})
  result    {"status":"shipped"}

step 2
  reply     Your tracking number is ZX81420977.
                                    ^^^^^^^^^^
`)
  })

  test('keeps evidence that is deep in a long passage, on a narrow terminal', async () => {
    const long = `${'Thank you for waiting. '.repeat(100)}Your tracking number is ZX81420977.`
    const project = projectWith(user('Where is order A-1001?'), lookup(), reply(long))
    const { stdout } = await project.cli(['show', 'run.jsonl'], { COLUMNS: '40' })
    const [, quote, carets] = /more lines\n(.*ZX81420977.*)\n( +\^+)\n/.exec(stdout)
    expect(carets.indexOf('^')).toBe(quote.indexOf('ZX'))
    expect(stdout.split('\n').filter((line) => line.length > 40)).toEqual([])
  })

  test('colours only when asked to, in a pipe', async () => {
    const project = projectWith(...parts)
    const isColoured = async (env) =>
      (await project.cli(['show', 'run.jsonl'], env)).stdout.includes('\u001b')
    expect(await isColoured({ NO_COLOR: '', CI: 'true' })).toBe(false)
    expect(await isColoured({ NO_COLOR: '', FORCE_COLOR: '1' })).toBe(true)
  })

  test.each([
    [['nope.jsonl'], 'There is no file nope.jsonl.'],
    [['run.jsonl', '--id', 'other'], 'No trace has "other" in its id. The ids are:\n  where is it'],
  ])('refuses %j', async (args, message) => {
    expect(await projectWith(...parts).cli(['show', ...args])).toMatchObject({
      code: 2,
      output: `${message}\n`,
    })
  })
})

test('stats gives growth by step, use by tool, cache hits and diagnostics', async () => {
  const cached = (kind, [response, asked, answered]) => [
    response,
    asked,
    { name: `cache.${kind}`, data: { id: 'get_order', name: 'get_order' } },
    answered,
  ]
  const project = projectWith(
    user('Where is order A-1001?'),
    cached('miss', lookup({ usage: usage(1000, 0), ms: 500 }, { ms: 40 })),
    cached('hit', lookup({ usage: usage(2000, 1000), ms: 7000 }, { ms: 0 })),
    reply('It has shipped.', { usage: usage(5000, 1000), ms: 300 }),
  )
  const { stdout } = await project.cli(['stats', 'run.jsonl'])
  expect(stdout).toContain('1 trace, 3 steps, 2 tool calls, 8,030 tokens, cost unknown')
  expect(stdout).toMatch(/2 +7\.0 s +10 +2,000 +×2\.0/)
  expect(stdout).toMatch(/get_order +2 +0 +1 +20 ms/)
  expect(stdout).toContain('Tool cache: 1 of 2 calls (50%)')
  expect(stdout).toContain('Prompt cache: 2,000 of 8,000 input tokens (25%)')
  expect(stdout).toContain('slow_step: ')
})

test.skipIf(!existsSync(SAMPLES))('every finding in the real traces is marked in its timeline', async () => {
  const files = readdirSync(SAMPLES).map((name) => join(SAMPLES, name))
  const { code, stdout } = await createProject().cli(['show', ...files])
  expect(code).toBe(0)
  const numbers = (text, pattern) => [...new Set(text.match(pattern)?.map((match) => match.trim()))].sort()
  const traces = stdout.split(/^─{100}$/m).filter((text) => /^\[1\] /m.test(text))
  expect(traces.length).toBeGreaterThan(20)
  for (const text of traces)
    expect(numbers(text, /^ {12}\[\d+\] [a-z_]+/gm)).toEqual(
      expect.arrayContaining(numbers(text, /^\[\d+\] [a-z_]+/gm)),
    )
})
