import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { expect, test } from 'vitest'
import { httpError, startModel } from './helpers/model-server.ts'
import { config, createProject, keepWorkers, REPO } from './helpers/project.ts'
import { isJudge, ruling, verdict } from './helpers/scripted-judge.js'
import {
  isRewriter,
  ONLY_REWRITES,
  supportProject,
  supportScript,
  weakAgent,
} from './helpers/support-agent.js'

keepWorkers()

const EVAL = 'evals/support.eval.ts'
const PARTLY = /had no judge, so hallucination.* only partly checked\. Set judge: true.*npx vitest run\n/
const judging =
  (agent = supportScript, reply = verdict(100)) =>
  (request) =>
    isJudge(request) ? reply : agent(request)

/** A project, and a scripted model that `hosted` makes look like a provider's. */
async function setUp(files, script = judging()) {
  const model = await startModel(script)
  const hosted = {
    NODE_OPTIONS: `--import ${pathToFileURL(join(REPO, 'test/helpers/far-host.js'))}`,
    FAR_HOST: model.url,
    ANTHROPIC_BASE_URL: 'https://model.example',
    ANTHROPIC_API_KEY: model.env.ANTHROPIC_API_KEY,
  }
  const project = createProject(files)
  /** Runs Vitest, and counts the calls of that run alone. */
  async function run(args, env, code = 0) {
    model.requests.length = 0
    const result = await project.run(args, env)
    expect(result.code, result.output).toBe(code)
    const judge = model.requests.filter(isJudge)
    return { output: result.output, judge, calls: [model.requests.length - judge.length, judge.length] }
  }
  return { model, hosted, project, run }
}

const evalOf = (options) => ({
  'a.eval.ts': `
    import { defineEval } from 'tracegate'
    import { contains } from 'tracegate/scorers'
    const body = JSON.stringify({ model: 'own', max_tokens: 9, messages: [{ role: 'user', content: 'France?' }] })
    const ask = () => fetch('https://model.example/v1/messages', { method: 'POST', body }).then((reply) => reply.json())
    defineEval('capitals', { ${options} })`,
})

test('a hosted model judges a new recording, says what that cost, and replays in any CI', async () => {
  const { model, hosted, project, run } = await setUp(supportProject())
  const first = await run([], hosted)
  expect(first.calls).toEqual([4, 2])
  expect(first.output).toContain('2 passed (rules and judge)')
  expect(first.output).toMatch(/spent 6 calls[\s\S]*judging 2 runs took [\d.,k]+ tokens[\s\S]*judge: false/)
  expect(first.output).not.toContain('partly checked')

  const recorded = project.snapshots()
  for (const [args, env] of [
    [[], { CI: 'true' }],
    [[], { CI: 'true', ANTHROPIC_BASE_URL: model.url }],
    [['-u'], model.env],
  ]) {
    const again = await run(args, env)
    expect(again.calls).toEqual([0, 0])
    expect(again.output).toContain('2 passed (rules and judge)')
    expect(again.output).not.toContain('judging')
  }
  expect(project.snapshots()).toEqual(recorded)
})

test('a snapshot with no verdict stays fresh, and the summary says how to have it judged', async () => {
  const { model, hosted, project, run } = await setUp(supportProject())
  const local = await run([], model.env)
  expect(local.calls).toEqual([4, 0])
  expect(local.output).toMatch(PARTLY)

  const recorded = project.snapshots()
  for (const [args, env] of [
    [['-u'], hosted],
    [[], { CI: 'true' }],
  ]) {
    const again = await run(args, env)
    expect(again.calls).toEqual([0, 0])
    expect(again.output).toContain('(rules only)')
    expect(again.output).toMatch(PARTLY)
  }
  expect(project.snapshots()).toEqual(recorded)
  expect((await run([], { ...hosted, TRACEGATE_MODE: 'live' })).calls).toEqual([4, 0])
  expect((await project.cli(['analyze', 'evals/__traces__'])).stdout).toMatch(
    /only partly checked\. Add --judge/,
  )

  project.write({ 'vitest.config.ts': config("{ model: 'scripted', judge: true }") })
  expect((await run([], hosted)).calls).toEqual([0, 2])
  expect((await project.cli(['analyze', 'evals/__traces__'])).stdout).not.toContain('partly checked')
  project.write({ 'vitest.config.ts': config() })
  expect((await run([], { CI: 'true' })).output).toContain('(rules and judge)')
})

test.for(['judge: false', "decidedBy: 'rules'"])('%s pays no judge, and gets no reminder', async (option) => {
  const { hosted, run } = await setUp(supportProject(option))
  const { calls, output } = await run([], hosted)
  expect(calls).toEqual([4, 0])
  expect(output).not.toContain('partly checked')
})

test('when the default judge fails, the run is kept and does not pass without it', async () => {
  const { model, hosted, project, run } = await setUp(supportProject())
  await run([], model.env)
  project.write({ 'prompts/support.md': 'You help with orders.' })
  model.script = judging(supportScript, httpError(400, 'No.'))
  const { output } = await run(['-u'], hosted, 1)
  expect(output).toMatch(/The run is kept.*set judge: false/)
  expect((await run([], { CI: 'true' }, 1)).output).toContain("The judge's verdict")

  const kept = project.snapshots()
  project.edit(EVAL, 'tools:', 'judge: false, tools:')
  expect((await run([], hosted)).calls).toEqual([0, 0])
  for (const text of Object.values(project.snapshots())) expect(text).toMatch(/"outcome".*"passed":true/)

  project.write(kept)
  project.edit(EVAL, 'judge: false,', '')
  model.script = judging()
  expect((await run([], hosted)).calls).toEqual([0, 2])
})

test('an "expected" that a scorer reads is kept from the default judge, and from its mutants', async () => {
  const files = evalOf("scorers: [contains()], tasks: [{ input: 'France?', expected: 'PARIS' }]")
  const { hosted, project, run } = await setUp(
    files,
    judging(() => 'It is Paris, with 2,100,000 people. It lies on the Seine.', verdict(40)),
  )
  const { judge } = await run([], hosted)
  expect(judge).toHaveLength(1)
  expect(JSON.stringify(judge[0].body)).not.toContain('PARIS')
  const { stdout } = await project.cli(['mutate', '--json'])
  expect(JSON.parse(stdout)).toMatchObject({
    skipped: [],
    undecided: [],
    survived: expect.arrayContaining([expect.anything()]),
  })

  project.edit('a.eval.ts', 'PARIS', 'Lyon')
  expect((await run([], { CI: 'true' }, 1)).output).toContain('Expected the scorer "contains"')
})

test('an "expected" that nothing else reads goes to the default judge, which must exist', async () => {
  const files = evalOf("tasks: [{ input: 'France?', expected: 'Paris' }]")
  const { model, hosted, project, run } = await setUp(
    files,
    judging(() => 'Paris'),
  )
  const local = await run([], model.env, 1)
  expect(local.calls).toEqual([0, 0])
  expect(local.output).toContain('There is no default judge, as the model is served from this machine.')
  expect((await run([], hosted)).calls).toEqual([1, 1])

  project.edit('a.eval.ts', 'Paris', 'Lyon')
  expect((await run([], { CI: 'true' }, 1)).output).toContain('Only the judge will be called again')
  model.script = judging(() => 'Paris', verdict(10))
  const wrong = await run(['-u'], hosted, 1)
  expect(wrong.calls).toEqual([0, 1])
  expect(wrong.output).toContain('the answer is not the expected one')
})

test('an "expected" is not left unchecked beside an assert that does not take the task', async () => {
  const files = evalOf(
    "tasks: [{ input: 'France?', expected: 'Lyon' }], async assert({ trace }) { return trace.output !== '' }",
  )
  const { model, hosted, project, run } = await setUp(
    files,
    judging(() => 'Paris', verdict(10)),
  )
  const UNREAD = 'Nothing checks "expected"'
  expect((await run([], model.env)).output).toContain(UNREAD)
  const judged = await run([], { ...hosted, TRACEGATE_MODE: 'record' }, 1)
  expect(judged.output).toContain('the answer is not the expected one')
  expect(judged.output).not.toContain(UNREAD)

  project.write(
    evalOf("tasks: [{ input: 'France?', expected: 'Lyon' }], assert: ({ task }) => task.expected === 'Lyon'"),
  )
  expect((await run([], { ...model.env, TRACEGATE_MODE: 'record' })).output).not.toContain(UNREAD)
})

test("an eval's own agent is judged only by a model that has a name and a key", async () => {
  const files = {
    ...evalOf("agent: () => ask().then(() => 'Paris'), trials: 2, assert: () => true, tasks: ['France?']"),
    'vitest.config.ts': config('{}'),
  }
  const { hosted, project, run } = await setUp(files)
  const recording = { ...hosted, TRACEGATE_MODE: 'record' }
  expect((await run([], recording)).output).toMatch(PARTLY)
  const named = { ...recording, TRACEGATE_MODEL: 'scripted' }
  expect((await run([], { ...named, ANTHROPIC_API_KEY: '' })).output).toMatch(PARTLY)
  expect((await run([], named)).calls).toEqual([2, 2])
  expect((await run([], { CI: 'true' })).output).toContain('(rules and judge)')

  project.edit('a.eval.ts', 'Paris', 'Lyon')
  expect((await run([], { CI: 'true' }, 1)).output).toContain('Only the judge will be called again')
})

test('captureTrace is judged by default in a test, and not outside Vitest, where nothing is recorded', async () => {
  const capture = "console.log((await captureTrace({ model: 'scripted', input: 'Hi' })).analysis.basis)"
  const { hosted, project, run } = await setUp(
    {
      'a.eval.ts': `import { captureTrace } from 'tracegate'\nimport { test } from 'vitest'\ntest('hi', async () => ${capture})`,
      'script.js': `import { captureTrace } from 'tracegate/core'\n${capture}`,
    },
    judging(() => 'Hello'),
  )
  expect((await run([], hosted)).calls).toEqual([1, 1])
  expect((await project.node('script.js', hosted)).stdout).toBe('rules only\n')
})

test.for([false, true])(
  '--optimize judges its candidates if the snapshots are judged: %s',
  async (isJudged) => {
    const files = { ...supportProject(), 'vitest.config.ts': config(ONLY_REWRITES) }
    const { model, hosted, run } = await setUp(files, judging(weakAgent()))
    await run([], isJudged ? hosted : model.env, 1)
    const { output, judge } = await run(['--', '--optimize'], isJudged ? model.env : hosted)
    const runs = model.requests.filter((request) => !isJudge(request) && !isRewriter(request)).length / 2
    expect(runs).toBeGreaterThan(2)
    expect(judge).toHaveLength(isJudged ? runs : 0)
    expect(output).toContain(isJudged ? '(rules and judge)' : '(rules only)')
    expect(JSON.stringify(model.requests.filter(isRewriter))).not.toContain('false alarm')
  },
)

test("the default judge's dismissal replays, and the summary, show and the report say why", async () => {
  const agent = weakAgent()
  const { hosted, project, run } = await setUp(supportProject(), (request) =>
    isJudge(request) ? ruling(request, () => ({ upheld: false, source: 'shipped' })) : agent(request),
  )
  await run([], hosted)
  const said =
    /Dismissed by the judge: hallucination, "ZX81420977" at step 2: The scripted reason\.\s+Source:/
  expect((await run([], { CI: 'true', GITHUB_STEP_SUMMARY: 'summary.md' })).output).toMatch(said)
  expect(project.read('summary.md')).toMatch(said)
  expect((await project.cli(['show', 'evals/__traces__'])).stdout).toMatch(said)
  await project.cli(['report'])
  expect(project.read('tracegate-report.html')).toContain('The scripted reason.')
})
