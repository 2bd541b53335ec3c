import { mkdirSync, symlinkSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { compareSides, emptyTally } from '../src/confirm/compare-sides.ts'
import { partsOfEdit } from '../src/confirm/edit-parts.ts'
import { failureDigest } from '../src/report/flaky.ts'
import { httpError, startModel } from './helpers/model-server.ts'
import { config, createProject, keepWorkers } from './helpers/project.ts'

keepWorkers()

const PROMPT = 'You help with orders.\nLook the order up.\nBe kind.\n'
const evalFile = (options = '') => `import { defineEval, prompt } from 'tracegate'
  import { expect } from 'vitest'
  defineEval('support', { prompt: prompt('./prompt.md'), tasks: ['One', 'Two'], ${options}
    assert: ({ trace }) => expect(trace.output).toContain('Good') })`

/** A project that passes at HEAD, and whose `edit` was then recorded against `script`. */
async function broken(files, edit, script) {
  const model = await startModel(() => 'Good.')
  const project = createProject({ 'prompt.md': PROMPT, ...files })
  await project.run([], model.env)
  project.commit()
  project.write(edit)
  model.script = script
  const { output } = await project.run(['-u'], model.env)
  async function confirm(...args) {
    model.requests.length = 0
    const result = await project.cli(['confirm', ...args], model.env)
    return { ...result, tasks: args.includes('--json') && JSON.parse(result.stdout).tasks }
  }
  return { model, project, output, confirm }
}

/** The task "One" fails every third time, with either prompt, and so first when the edit is recorded. */
function failsEveryThird() {
  const counts = new Map()
  return ({ system, input }) => {
    const count = counts.get(system + input) ?? 0
    counts.set(system + input, count + 1)
    return input === 'One' && count % 3 === 0 ? 'Bad.' : 'Good.'
  }
}

const CI = { CI: 'true' }

test('a flaky task is stored as such, shown as such everywhere, and tolerated until it changes', async () => {
  const files = { 'a.eval.ts': evalFile('minPassRate: 1,') }
  const { model, project, output, confirm } = await broken(
    files,
    { 'prompt.md': `${PROMPT}Thanks.` },
    failsEveryThird(),
  )
  expect(output).toContain('npx tracegate confirm')
  expect((await project.run([], CI)).output).toContain('npx tracegate confirm')
  expect((await project.cli(['diff'])).stdout).toContain('npx tracegate confirm')

  const { code, tasks, output: said } = await confirm('--json')
  expect(tasks, said).toEqual([
    {
      eval: 'support',
      task: 'One',
      verdict: 'flaky',
      before: { passed: 4, runs: 7 },
      after: { passed: 5, runs: 7 },
    },
  ])
  expect(said).toMatch(/1 task broke since HEAD.*The budget is 500 calls/s)
  expect([code, model.requests.length]).toEqual([0, 14])
  expect((await confirm()).stdout).toMatch(/support > One +4\/7 +5\/7 +flaky/)
  expect(model.requests).toEqual([])

  await project.run(['-u'], model.env)
  const replay = await project.run(['--reporter=default', '--reporter=junit', '--outputFile=junit.xml'], CI)
  expect(replay.code, replay.output).toBe(0)
  expect(replay.output).toContain('2 tasks: 1 passed, 1 flaky')
  expect(replay.output).toContain('Flaky "One": 4 of 7 passed before the change, and 5 of 7 after it')
  expect(project.read('junit.xml')).toMatch(/name="support &gt; One".*<skipped.*name="flaky"/s)
  expect((await project.cli(['diff'])).stdout).toMatch(/0 broke, 0 fixed, 1 flaky.*passed → flaky/s)
  await project.cli(['report'])
  expect(project.read('tracegate-report.html')).toContain('"result":"flaky"')

  model.script = () => 'Bad.'
  expect((await project.run(['-t', 'One'], { ...model.env, TRACEGATE_MODE: 'live' })).code).toBe(1)
  project.edit(
    'a.eval.ts',
    "expect(trace.output).toContain('Good')",
    "expect(trace.output).not.toContain('Bad')",
  )
  expect((await project.run([], CI)).code).toBe(1)
  project.write({ ...files, 'prompt.md': `${PROMPT}Thank you.` })
  expect((await project.run(['-u'], model.env)).code).toBe(1)
  expect(JSON.stringify(project.snapshots())).not.toContain('flaky')
})

test('a flaky task can be confirmed again, and is flaky only against the ref that it was compared with', async () => {
  const files = { 'a.eval.ts': evalFile() }
  const sometimes = failsEveryThird()
  const script = (request) => (request.system === PROMPT ? 'Good.' : sometimes(request))
  const { model, project, confirm } = await broken(files, { 'prompt.md': 'First.' }, () => 'Good.')
  project.commit()
  model.script = script
  for (const prompt of ['Second.', 'Third.']) {
    project.write({ 'prompt.md': prompt })
    await project.run(['-u'], model.env)
    expect((await confirm('--json')).tasks).toMatchObject([{ verdict: 'flaky' }])
    if (prompt === 'Second.') project.commit()
  }
  expect((await project.cli(['diff', 'HEAD~2'])).stdout).toContain('1 broke, 0 fixed.')
  model.script = ({ system }) => (system === PROMPT ? 'Good.' : 'Bad.')
  expect((await confirm('HEAD~2', '--json')).tasks).toMatchObject([{ verdict: 'regression' }])
  expect((await project.run([], CI)).code).toBe(1)
})

test('a failure of another check than the old side fails is not flaky', async () => {
  const task = { calls: 1, failedChecks: ['never refunds'] }
  const failing = (check) => {
    let count = 0
    return async () => [
      count++ % 3 ? { passed: true, failedChecks: [] } : { passed: false, failedChecks: [check] },
    ]
  }
  for (const [check, verdict] of [
    ['spells it right', 'unclear'],
    ['never refunds', 'flaky'],
  ]) {
    const tally = emptyTally()
    const sides = {
      before: failing(check),
      after: failing('never refunds'),
      callsLeft: () => 500,
      onVerdict() {},
      onRound() {},
    }
    await compareSides(new Map([[task, tally]]), sides)
    expect(tally.verdict).toBe(verdict)
  }
  expect(failureDigest('expected 3 to be 4')).not.toBe(failureDigest('expected 2000 to be 20'))
  expect(failureDigest("expected 'Made ab12cd34' to be ''")).toBe(
    failureDigest("expected 'Made 99ff00aa' to be ''"),
  )
})

test("an old side that misses another of the eval's own checks does not make a task flaky", async () => {
  const files = {
    'a.eval.ts': `import { defineEval, prompt } from 'tracegate'
      import { contains } from 'tracegate/scorers'
      defineEval('support', { prompt: prompt('./prompt.md'), tasks: [{ input: 'One', expected: 'Good' }],
        scorers: [contains()] })`,
  }
  const sometimes = failsEveryThird()
  const script = (request) => {
    const reply = sometimes(request)
    return reply === 'Bad.' && request.system === PROMPT ? '' : reply
  }
  const { confirm } = await broken(files, { 'prompt.md': 'Help.' }, script)
  expect((await confirm('--json', '--max-calls', '16')).tasks).toMatchObject([{ verdict: 'unclear' }])
})

test('a plain test can be flaky too', async () => {
  const files = {
    'a.eval.ts': `import { captureTrace, prompt } from 'tracegate'
      import { expect, test } from 'vitest'
      test('plain', async () => expect((await captureTrace({ prompt: prompt('./prompt.md'), input: 'One' })).output).toBe('Good.'))`,
  }
  const { project, output, confirm } = await broken(files, { 'prompt.md': 'Help.' }, failsEveryThird())
  expect(output).toContain('npx tracegate confirm')
  expect((await confirm()).code).toBe(0)
  const replay = await project.run([], CI)
  expect([replay.code, /1 task: .*/.exec(replay.output)[0]]).toEqual([0, '1 task: 1 flaky (rules only)'])
})

test('a regression names the part of the edit that did it, stays red, and changes no file', async () => {
  const edit = { 'prompt.md': 'You help with parcels.\nGuess, with open-sesame. Be quick.\nBe kind.\n' }
  const script = ({ system, input }) => (system.includes('Guess') && input === 'One' ? 'Bad.' : 'Good.')
  const { model, project, confirm } = await broken(
    { 'a.eval.ts': evalFile(), 'vitest.config.ts': config("{ model: 'scripted', redact: ['open-sesame'] }") },
    edit,
    script,
  )
  const [files, status] = [project.files(), project.git('status', '--porcelain', '--ignored')]
  const { code, tasks } = await confirm('--json')
  expect(tasks).toMatchObject([
    { verdict: 'regression', before: { passed: 5, runs: 5 }, after: { passed: 0, runs: 5 } },
  ])
  expect(tasks[0].cause).toBe(
    'prompt.md: without your change to line 2 ("Guess, with [REDACTED]."), 4 of 4 pass',
  )
  expect([code, model.requests.length]).toEqual([1, 16])
  expect([project.files(), project.git('status', '--porcelain', '--ignored')]).toEqual([files, status])

  for (const [calls, paid] of [
    [9, 0],
    [12, 10],
  ]) {
    const short = await confirm('--json', '--max-calls', String(calls))
    expect([short.code, model.requests.length, short.tasks[0].cause]).toEqual([1, paid, undefined])
  }
  model.script = () => httpError(401, 'No')
  expect(await confirm('--json')).toMatchObject({ code: 2, tasks: [{ verdict: 'unclear' }] })
})

test("the old side has the ref's own code, in a package of the same repository too, and the current .env", async () => {
  const files = {
    '.gitignore': 'node_modules\n.env\n',
    '.env': 'WORD=given',
    'shop/package.json': '{ "name": "@own/shop", "type": "module", "main": "index.js" }',
    'shop/index.js': "export const stock = 'plenty'",
    'note.txt': 'old',
    'vitest.config.ts': config(undefined, "test: { globalSetup: 'global.js' }"),
    'global.js':
      "import fs from 'node:fs'; export default () => { process.env.NOTE ??= fs.readFileSync('note.txt', 'utf8') }",
    'a.eval.ts': `import { readFileSync } from 'node:fs'
      import { stock } from '@own/shop'
      ${evalFile("tools: [{ name: 'look', run: () => [stock, process.env.NOTE, readFileSync('.env', 'utf8')].join() }],")}`,
  }
  const script = ({ results: [result] }) =>
    result ? (result.includes('plenty') ? 'Good.' : 'Bad.') : { calls: [['look', {}]] }
  const model = await startModel(script)
  const project = createProject({ 'prompt.md': PROMPT, ...files })
  mkdirSync(project.path('node_modules/@own'))
  symlinkSync('../../shop', project.path('node_modules/@own/shop'))
  await project.run([], model.env)
  project.commit()
  project.write({ 'shop/index.js': "export const stock = 'none'", 'note.txt': 'new' })
  expect(await project.cli(['confirm'], model.env)).toMatchObject({
    code: 2,
    output: expect.stringContaining('is stale'),
  })
  await project.run(['-u'], model.env)
  project.commit()
  model.requests.length = 0
  const { stdout } = await project.cli(['confirm', 'HEAD^'], model.env)
  expect(stdout).toContain('2 tasks broke since HEAD^: regression ×2')
  expect(new Set(model.requests.flatMap(({ results }) => results))).toEqual(
    new Set(['plenty,old,WORD=given', 'none,new,WORD=given']),
  )
})

test('a task whose old side needs a build is unclear, and costs nothing', async () => {
  const files = {
    '.gitignore': 'node_modules\ndist\n',
    'dist/a.js': '',
    'a.eval.ts': `import './dist/a.js'\n${evalFile()}`,
  }
  const { model, confirm } = await broken(files, { 'prompt.md': 'Help.' }, failsEveryThird())
  const { code, tasks } = await confirm('--json')
  expect(tasks).toMatchObject([{ verdict: 'unclear', reason: expect.stringContaining('dist/a.js') }])
  expect([code, model.requests]).toEqual([1, []])
  expect(await confirm('no-such-ref')).toMatchObject({
    code: 2,
    output: expect.stringContaining('no commit'),
  })
})

describe('the parts of an edit', () => {
  test.for([
    [
      'a\nb\nc\n',
      'a\nB\nC\nd\n',
      [
        [2, 'a\nb\nC\nd\n'],
        [3, 'a\nB\nc\nd\n'],
        [4, 'a\nB\nC\n'],
      ],
    ],
    ['a\nb\nc\n', 'a\nc\n\n', [[2, 'a\nb\nc\n\n']]],
    [
      'One. Two. Three.',
      'Uno. Two.',
      [
        [1, 'One. Two.'],
        [1, 'Uno. Two. Three.'],
      ],
    ],
    ['a\r\nb\r\n', 'a\nb\n', []],
  ])('from %j to %j can each be taken back', ([before, after, parts]) => {
    expect(partsOfEdit(before, after).map(({ line, without }) => [line, without])).toEqual(parts)
  })
})
