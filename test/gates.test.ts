import { rmSync } from 'node:fs'
import { expect, test } from 'vitest'
import { startModel } from './helpers/model-server.ts'
import { config, createProject, keepWorkers } from './helpers/project.ts'
import { ONLY_REWRITES, supportProject, weakAgent } from './helpers/support-agent.js'

keepWorkers()

const HEAD = `import { defineEval } from 'tracegate'
  import { afterEach, beforeEach, describe, expect, vi } from 'vitest'
  const tasks = (count, name) => Array.from({ length: count }, (_, index) => name + ' ' + index)
  const assert = ({ trace }) => expect(trace.output).toBe('Yes.')
  `
const answer = ({ input }) => (input.startsWith('bad') ? 'No.' : 'Yes.')
const REPORTERS = ['verbose', 'junit', 'json'].flatMap((name) => [
  `--reporter=${name}`,
  ...(name === 'verbose' ? [] : [`--outputFile.${name}=${name}.out`]),
])

/** By eval, how many of its tests ended in each state. */
function statesIn(project) {
  const states = {}
  for (const { ancestorTitles, status } of JSON.parse(project.read('json.out')).testResults[0]
    .assertionResults) {
    const name = ancestorTitles.join(' > ')
    states[name] = { ...states[name], [status]: (states[name]?.[status] ?? 0) + 1 }
  }
  return states
}

test('a failure within the gate, or a known one, is tolerated and shown as that', async () => {
  const model = await startModel(answer)
  const project = createProject({
    'vitest.config.ts': config("{ model: 'scripted', redact: ['hunter2-secret'] }"),
    'a.eval.ts': `${HEAD}
      defineEval('gated', { tasks: [...tasks(3, 'bad'), ...tasks(7, 'good')], assert, minPassRate: 0.7 })
      defineEval('known', { tasks: [{ input: 'bad', fails: true }, 'good'], assert, minPassRate: 1 })
      defineEval('soft', { tasks: ['bad', 'good'], minPassRate: 0.5,
        assert: ({ trace, expect }) => { expect.soft(trace.output, 'hunter2-secret').toBe('Yes.') } })
      defineEval('trials', { tasks: ['good'], trials: 4, passRate: 0.75, minPassRate: 1, assert: ({ trial }) => trial !== 2 })
      defineEval('soft trials', { tasks: ['good'], trials: 5, passRate: 0.5, minPassRate: 0,
        async assert({ trial, expect }) { await null; expect.soft(trial).not.toBe(2); await null } })`,
  })
  await project.run([], model.env)
  const env = { CI: 'true', GITHUB_STEP_SUMMARY: project.path('job.md') }
  const { code, output } = await project.run([...REPORTERS, '--bail=1'], env)
  expect(code, output).toBe(0)
  expect(statesIn(project)).toEqual({
    gated: { skipped: 3, passed: 7 },
    known: { skipped: 1, passed: 1 },
    soft: { skipped: 1, passed: 1 },
    trials: { passed: 1 },
    'soft trials': { skipped: 1 },
  })
  expect(output).toMatch(/↓ .*gated > bad 0.*Failed, and tolerated by "minPassRate": expected 'No.' to be/)
  expect(project.read('junit.out')).toMatch(
    /name="known &gt; bad".*\s+<skipped\/>\s+<properties>(?:\s+<\/?property.*)*\s+<property name="tolerated" value="Failed, and tolerated by &quot;fails/,
  )
  for (const text of [output, project.read('job.md')]) {
    expect(text).toContain('16 tasks: 10 passed, 6 tolerated failures')
    expect(text).toContain('minPassRate 0.7 is met: 7 of 10 tasks passed, and it needs 7')
    expect(text).toMatch(/Tolerated by fails: "bad": expected/)
    expect(text).toMatch(/3 of 4 trials passed[\s\S]*4 of 5 trials passed/)
    expect(text).not.toContain('since recorded')
  }
  expect(
    output + JSON.stringify({ ...project.files(), 'a.eval.ts': '', 'vitest.config.ts': '' }),
  ).not.toContain('hunter2')

  const failing = await project.run(['-t', 'gated.*(bad 0|good [0-5])'], env)
  expect(failing.code).toBe(1)
  expect(failing.output).toMatch(/FAIL .*gated > bad 0\nAssertionError: expected 'No.'/)
  expect(failing.output).toContain('3 did not run. No failure is tolerated until enough tasks pass')

  const passing = await project.run(['-t', 'gated.*good 0'], env)
  expect(passing.code).toBe(0)
  expect(passing.output).toContain('minPassRate not checked in 1 eval that ran in part')
})

test('a missed gate fails every failing task, and what was not checked is never tolerated', async () => {
  const model = await startModel(answer)
  const project = createProject({
    'a.eval.ts': `${HEAD}
      defineEval('missed', { tasks: [...tasks(4, 'bad'), ...tasks(6, 'good')], assert, minPassRate: 0.7 })
      defineEval('mended', { tasks: [{ input: 'good', fails: true }], assert, minPassRate: 0 })
      defineEval('stale', { prompt: 'Before', tasks: ['good', { input: 'bad', fails: true }], assert, minPassRate: 0 })
      defineEval('missing', { tasks: ['good', 'bad 1', 'lost'], assert, minPassRate: 0.6 })
      defineEval('unchecked', { tasks: ['hard', 'soft'], minPassRate: 0,
        assert: ({ trace, task, expect }) => { (task.name === 'soft' ? expect.soft : expect)(trace).not.toHavePattern('no_such') } })
      describe('hook', () => {
        afterEach(() => { throw new Error('The hook broke.') })
        defineEval('e', { tasks: ['bad', { input: 'bad 2', fails: true }], assert, minPassRate: 0 })
      })`,
  })
  await project.run([], model.env)
  project.edit('a.eval.ts', 'Before', 'After')
  rmSync(project.path(Object.keys(project.snapshots()).find((file) => file.includes('lost'))))
  const { code, output } = await project.run(REPORTERS, { CI: 'true' })
  expect(code).toBe(1)
  expect(statesIn(project)).toEqual({
    missed: { failed: 4, passed: 6 },
    mended: { failed: 1 },
    stale: { failed: 2 },
    missing: { passed: 1, failed: 2 },
    unchecked: { failed: 2 },
    'hook > e': { failed: 2 },
  })
  expect(output).toContain(
    'AssertionError: minPassRate 0.7 is not met: 6 of 10 tasks passed, and it needs 7.',
  )
  expect(output).toMatch(/FAIL .*missed > bad 0\n/)
  expect(output).toContain('This task has "fails: true", but now passes')
  expect(output).toContain('"good" has "fails: true", but now passes')
  expect(project.read('junit.out')).not.toMatch(/<skipped|name="tolerated"/)
  expect(project.read('junit.out')).toMatch(
    /name="missed &gt; bad 0".*(?:\s+<\/?propert.*)*\s+<failure message="expected &apos;No/,
  )

  const bailed = await project.run([
    '-t',
    'missed',
    '--bail=1',
    '--reporter=blob',
    '--outputFile=blobs/1.json',
  ])
  const merged = await project.run(['--merge-reports=blobs'])
  expect([bailed.code, merged.code]).toEqual([1, 1])
  expect(merged.output).toMatch(/Tests +4 failed/)
})

test('a run that --bail cuts short shows its failures, and tolerates none', async () => {
  const model = await startModel(answer)
  const project = createProject({
    'a.eval.ts': `${HEAD}
      defineEval('e', { tasks: tasks(40, 'good').flatMap((task) => [task, 'bad ' + task]), assert, minPassRate: 0.9,
        // Vitest sends results in batches, and loses the last when it bails.
        setup: () => new Promise((resolve) => setTimeout(resolve, 150)) })`,
  })
  await project.run([], model.env)
  const { code, output } = await project.run(['--bail=1'])
  expect(code).toBe(1)
  expect(output).toMatch(/FAIL .*e > bad good 0\n/)
  expect(output).not.toContain('tolerated failure')
})

test('the summary leads with what broke or was fixed, then the scorers; live mode counts passes', async () => {
  const model = await startModel(answer)
  const project = createProject({
    'a.eval.ts': `${HEAD}
      const scorers = [{ name: 'right', threshold: 100, score: ({ trace }) => (trace.output === 'Yes.' ? 100 : 0) }]
      defineEval('quiz', { prompt: 'Before', tasks: [...tasks(11, 'good'), 'bad'], scorers, minPassRate: 0 })`,
  })
  expect((await project.run([], model.env)).output).toMatch(
    /Passed +right +Score.*\n✓ quiz +11\/12 +91.7 +100/,
  )

  model.script = ({ input }) => (input === 'bad' ? 'Yes.' : 'No.')
  const live = await project.run([], { ...model.env, TRACEGATE_MODE: 'live' })
  expect(live.code).toBe(1)
  expect(live.output).toContain('Against the snapshots: worse, pass rate 91.7% → 8.3%')

  project.edit('a.eval.ts', 'Before', 'After')
  const updated = await project.run(['-u'], { ...model.env, GITHUB_STEP_SUMMARY: project.path('job.md') })
  for (const { output } of [live, updated]) {
    expect(output).toMatch(
      /Broke since recorded: 11 tasks\n +quiz > good 0 \(tolerated\)\n[\s\S]*and 1 more\n\n +Fixed since recorded: 1 task\n +quiz > bad\n\n +Eval .*\n. quiz +1\/12 +8.3 +100/,
    )
  }
  expect(project.read('job.md')).toMatch(
    /Broke since recorded: 11 tasks[\s\S]*good 10[\s\S]*\| Passed \| right \| Score/,
  )
})

test('concurrent: false runs tasks and trials one after another, under fake timers and on replay', async () => {
  const model = await startModel(() => ({ text: 'Yes.', delay: 5 }))
  const project = createProject({
    'a.eval.ts': `${HEAD}
      const spy = vi.fn()
      let running = 0
      const options = { tasks: tasks(5, 'good'), trials: 2,
        setup() { spy(); running++ },
        assert({ trial }) {
          expect([running--, vi.isFakeTimers()]).toEqual([1, true])
          expect(spy).toHaveBeenCalledTimes(trial)
        } }
      beforeEach(() => { spy.mockClear(); vi.useFakeTimers() })
      afterEach(() => { vi.useRealTimers() })
      defineEval('own', { ...options, concurrent: false, variants: { a: {}, b: { prompt: 'B' } } })
      describe('outer', { concurrent: false }, () => describe('inner', () => defineEval('inherited', options)))`,
  })
  for (const env of [model.env, { CI: 'true' }]) {
    const { output } = await project.run([], env)
    expect(output).toMatch(/Tests +15 passed/)
  }
  expect([model.requests.length, model.peak]).toEqual([30, 1])
})

test('--optimize mends a failure that the gate tolerates', async () => {
  const model = await startModel(weakAgent())
  const project = createProject({
    ...supportProject('minPassRate: 0, variants: { only: {} }'),
    'vitest.config.ts': config(ONLY_REWRITES),
  })
  expect((await project.run([], model.env)).output).toContain('2 tolerated failures')
  const { code, output } = await project.run(['--', '--optimize'], model.env)
  expect(code, output).toBe(0)
  expect(output).toMatch(/Result: improved[\s\S]*2 tasks: 2 passed/)
})
