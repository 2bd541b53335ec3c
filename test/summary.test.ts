import { setTimeout } from 'node:timers/promises'
import picocolors from 'picocolors'
import { describe, expect, test } from 'vitest'
import { markdownSummary } from '../src/report/markdown/summary.ts'
import { summarizeRun } from '../src/report/run/summary.ts'
import { formatSummary } from '../src/report/terminal/summary.ts'
import { widthOf } from '../src/report/terminal/width.ts'
import { startModel } from './helpers/model-server.ts'
import { config, createProject, keepWorkers } from './helpers/project.ts'
import { supportProject, supportScript } from './helpers/support-agent.js'

keepWorkers()

const summaryIn = (output) => output.slice(output.search(/^tracegate {2}\d+ task/m))

describe('in a run', () => {
  test('comes last, and tells recording from replay and a stale snapshot from a low score', async () => {
    const model = await startModel((request) => setTimeout(700, supportScript(request)))
    const options = "{ model: 'scripted', prices: { scripted: { input: 10, output: 50 } } }"
    const project = createProject({
      ...supportProject('threshold: 80'),
      'vitest.config.ts': config(options),
    })
    const recorded = await project.run(
      ['--reporter=default', '--reporter=junit', '--outputFile=junit.xml'],
      model.env,
    )
    expect(recorded.stdout).toMatch(/calling the model: \d calls?, .* so far/)
    expect(recorded.stdout).toMatch(/Duration[\s\S]*JUNIT report written[\s\S]*tracegate {2}2 tasks/)
    expect(summaryIn(recorded.stdout).trimEnd()).toBe(`tracegate  2 tasks: 2 passed (rules only)

  Eval           Passed  Score  Threshold  Tokens     Cost       Tasks
✓ support agent     2/2    100         80     480  $0.0080  2 recorded

  2 tasks had no judge, so hallucination, instruction_drift and 6 more patterns were only partly checked. Set judge: true (or a model), then: npx vitest run

  This run spent 4 calls, 480 tokens, $0.0080.`)

    // Vitest 5 writes these to a file unless it is told otherwise.
    const reportingTo = (name) => {
      project.write({
        'vitest.config.ts': config(options, `test: { reporters: [['${name}', { stdout: true }]] }`),
      })
      return project.run()
    }
    const replayed = await reportingTo('json')
    expect(JSON.parse(replayed.stdout).numPassedTests).toBe(2)
    expect(replayed.output).toContain('2 replayed')
    expect(replayed.output).toContain('This run spent nothing')
    expect(replayed.output).toContain('once took 480 tokens, $0.0080')

    project.edit('prompts/support.md', 'Always', 'Never')
    const stale = await reportingTo('junit')
    expect(stale.stdout).toMatch(/^<\?xml[\s\S]*<\/testsuites>\s*$/)
    expect(stale.output).toMatch(
      /! support agent +– +– +80 +– +– +2 errors\n +2 tasks not scored \(stale recording\)/,
    )
  })

  test('a live run gives the paired verdict, and an unknown price stays unknown', async () => {
    const model = await startModel(supportScript)
    const project = createProject(supportProject('trials: 3, assert() {}'))
    await project.run([], model.env)
    model.script = (request) =>
      request.results.length ? 'Your tracking number is ZX81420977.' : supportScript(request)
    const { output } = await project.run([], { ...model.env, TRACEGATE_MODE: 'live' })
    expect(output).toContain('2 tasks: 2 passed (rules only); 1 eval worse than recorded')
    expect(output).toMatch(/× support agent .* unknown +2 live/)
    expect(output).toMatch(/Against the snapshots: worse, -\d+\.\d points over 2 tasks/)
    expect(output).toContain('Patterns: hallucination ×6')
    expect(output).toContain('This run spent 12 calls, 1,440 tokens, cost unknown.')
  })
})

describe('its text', () => {
  const trial = (score, index = 0) => ({
    file: 'a.jsonl',
    trial: index + 1,
    source: 'replayed',
    status: 'completed',
    passed: score >= 70,
    score,
    basis: 'rules only',
    findings: [],
    tokens: 100,
    usd: 0.01,
  })
  const task = (name, scores, rest = {}) => ({
    file: 'a.eval.ts',
    eval: name,
    task: 'a task',
    passed: scores.every((score) => score >= 70),
    trials: scores.map(trial),
    ...rest,
  })
  const summarize = (tasks, obsolete = { files: [], removed: false }) =>
    summarizeRun({ finishedAt: 0, tasks, obsolete })
  const text = async (tasks, columns = 100, obsolete = undefined) =>
    formatSummary(await summarize(tasks, obsolete), { columns, colors: picocolors.createColors(false) })

  test('gives the statistics of trials', async () => {
    const one = await text([task('e', [90, 90, 90, 90, 90, 90, 10, 10])])
    expect(one).toContain('6 of 8 trials passed: 75% (95% interval 41% to 93%)')
    expect(one).toContain('pass@3 1.000, pass^3 0.357, pass@8 1.000, pass^8 0.000')
    // The task means are 70, 80 and 90: 80 ± 4.303 × 10 / √3, which stops at 100.
    const three = await text([task('e', [40, 100]), task('e', [80, 80]), task('e', [85, 95])])
    expect(three).toContain('Mean score 80 (95% interval 55.2 to 100)')
  })

  test.each(['stale', 'missing', 'provider', 'budget'])(
    'leaves a %s error out of the score',
    async (code) => {
      const broken = task('e', [0], { error: { code, message: 'It broke.' } })
      expect(await text([task('e', [90]), broken])).toMatch(
        new RegExp(`1 passed, 1 error[\\s\\S]*! e +1/2 +90 .*\\n +1 task not scored \\(${code}.*It broke`),
      )
    },
  )

  test('stays short for thousands of tasks, and keeps the failing eval in sight', async () => {
    const tasks = Array.from({ length: 5000 }, (_, index) =>
      task(`eval ${index % 200}`, [index % 200 === 199 ? 5 : 95]),
    )
    const files = Array.from({ length: 300 }, (_, index) => `old-${index}.jsonl`)
    const summary = await text(tasks, 100, { files, removed: false })
    expect(summary.split('\n').length).toBeLessThan(40)
    expect(summary).toContain('× eval 199')
    expect(summary).toContain('185 more evals not shown, of which 185 passed.')
    expect(summary).toContain('300 obsolete snapshots. Remove with: npx vitest run -u')
  })

  test.each([32, 60, 80])(
    'fits %i columns with wide characters, and shows control characters',
    async (columns) => {
      const summary = await text([task('注文サポート🙂'.repeat(9), [10]), task('\u001b[2Jx', [90])], columns)
      expect(Math.max(...summary.split('\n').map(widthOf))).toBeLessThanOrEqual(columns)
      expect(summary).toContain('\\x1b[2Jx')
      expect(summary).toMatch(/\b10\b/)
    },
  )

  test('aligns columns after wide characters', async () => {
    const [, , , wide, narrow] = (await text([task('注文', [90]), task('order', [90])])).split('\n')
    expect(wide.replace('注文', 'four').indexOf('90')).toBe(narrow.indexOf('90'))
  })

  test('keeps names as text in Markdown', async () => {
    const markdown = markdownSummary(await summarize([task('a | <b> @team [x](y)\n# z', [90])]))
    expect(markdown).toContain('| ✅ a \\| &#60;b&#62; &#64;team \\[x\\](y) \\# z | 1/1 | 90 |')
  })
})
