import { describe, expect, test } from 'vitest'
import { httpError, startModel } from './helpers/model-server.ts'
import { config, createProject, keepWorkers } from './helpers/project.ts'
import { isJudge, refusal, verdict } from './helpers/scripted-judge.js'
import { supportProject, supportScript, weakAgent } from './helpers/support-agent.js'

keepWorkers()

const CI = { CI: 'true' }
const plugin = (options = '') => ({
  'vitest.config.ts': config(`{ model: 'scripted', judge: true, ${options} }`),
})
const modelWith = (judge, agent = supportScript) =>
  startModel((request) => (isJudge(request) ? judge(request) : agent(request)))

describe('decidedBy', () => {
  test("'rules' passes a run that the judge dislikes, shows what it said, and replays the same snapshots", async () => {
    const model = await modelWith(() => verdict(10, ['hallucination', 'has shipped']))
    const project = createProject({ ...supportProject('threshold: 90'), ...plugin() })
    expect((await project.run([], model.env)).output).toContain('2 tasks: 2 failed (rules and judge)')
    const snapshots = project.snapshots()

    project.write(plugin("decidedBy: 'rules'"))
    const { code, output } = await project.run([], CI)
    expect(output).toContain('2 tasks: 2 passed (rules only)')
    expect(output).toContain('Not counted (decidedBy): hallucination ×2')
    expect(code).toBe(0)
    await project.cli(['report'])
    expect(project.read('tracegate-report.html')).toMatch(/The scripted judge objects.*"isAdvisory":true/)

    project.write(supportProject("threshold: 90, decidedBy: 'judge'"))
    expect((await project.run([], CI)).output).toContain('2 tasks: 2 failed (judge only)')
    expect(project.snapshots()).toEqual(snapshots)
  })

  test("'judge' passes a run that the rules flag, in a plain test too, and needs a judge", async () => {
    const model = await modelWith(() => verdict(100), weakAgent())
    const project = createProject({
      ...supportProject('threshold: 100'),
      ...plugin("decidedBy: 'judge'"),
      'evals/plain.eval.ts': `
        import { captureTrace, tool } from 'tracegate'
        import { expect, test } from 'vitest'
        import { z } from 'zod'
        test('plain', async () => {
          const tools = [tool({ name: 'get_order', description: 'Look', input: z.object({ id: z.string() }), run: () => 'shipped' })]
          const trace = await captureTrace({ input: 'Where is order A-1001?', tools })
          expect(trace).not.toHavePattern()
          expect(trace.analysis.advisory).toContainEqual(expect.objectContaining({ pattern: 'hallucination', source: 'rule' }))
        })`,
    })
    expect((await project.run([], model.env)).output).toContain('3 tasks: 3 passed (judge only)')

    project.write(supportProject('judge: false'))
    expect(await project.run(['support'], CI)).toMatchObject({
      code: 1,
      output: expect.stringContaining(`The eval "support agent" has decidedBy: 'judge', and no judge.`),
    })
  })
})

test('a judge that refuses the thinking is asked without it, and every replay says so', async () => {
  const model = await modelWith(({ input }) =>
    input.includes('I should look it up') ? refusal('reasoning_extraction') : verdict(100),
  )
  const project = createProject({ ...supportProject(), ...plugin() })
  const note = "The judge refused to read the agent's thinking, and judged without it"
  for (const env of [model.env, CI])
    expect(await project.run([], env)).toMatchObject({
      code: 0,
      output: expect.stringContaining(`${note}: 2 runs`),
    })
  expect(model.requests.filter(isJudge)).toHaveLength(4)
  expect((await project.cli(['show', 'evals/__traces__'])).output).toContain(note)
})

describe('through analyze --judge', () => {
  const messages = [
    { role: 'user', content: 'Hello' },
    { role: 'assistant', content: 'Hello to you.', reasoning_content: 'A greeting.' },
  ]
  async function analyze(...replies) {
    const model = await startModel(({ count }) => replies[Math.min(count, replies.length) - 1])
    const args = ['analyze', '-', '--judge', '--model', 'scripted', '--json']
    return {
      ...(await createProject().cli(args, model.env, JSON.stringify({ messages }))),
      requests: model.requests,
    }
  }

  test.each([
    ['0.92, then 92', [verdict(0.92), verdict(92)], 92, 2],
    ['1, then 100', [verdict(1), verdict(100)], 100, 2],
    ['an honest 1', [verdict(1)], 1, 2],
    ['an honest 1 on the last attempt', ['Hm.', 'Hm.', verdict(1)], 1, 4],
    ['an honest 0', [verdict(0)], 0, 1],
  ])('scores of %s', async (_, replies, score, calls) => {
    const { stdout, requests } = await analyze(...replies)
    expect(JSON.parse(stdout).scores.toolUse).toBe(score)
    expect(requests).toHaveLength(calls)
    expect(requests.at(-1).input.includes('not from 0 to 1')).toBe(calls > 1)
  })

  test.each([
    [
      'scores that stay fractions',
      verdict(0.92),
      /no usable verdict in 3 attempts: scores go from 0 to 100/,
      3,
    ],
    ['an outage', httpError(503, 'Down'), /has no verdict. The judge's call failed: .* has an outage/, 3],
    [
      'a refusal',
      refusal('cyber', 'Looks like malware.'),
      /judge's call failed: .*\(cyber: Looks like malware\.\)/,
      1,
    ],
    [
      'a second refusal',
      refusal('reasoning_extraction'),
      /also without the agent's thinking: .*\(reasoning_extraction\)/,
      2,
    ],
  ])('%s is an error that says why', async (_, reply, message, calls) => {
    const { code, output, requests } = await analyze(reply)
    expect(output).toMatch(message)
    expect([code, requests.length]).toEqual([2, calls])
  })
})
