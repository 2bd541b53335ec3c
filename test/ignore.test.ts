import { expect, test } from 'vitest'
import { isIgnored } from '../src/analysis/custom.ts'
import { falseAlarmLine } from '../src/analysis/ignore.ts'
import { optionsInColumns } from '../src/dataset/shared-columns.ts'
import { inert, printable } from '../src/util/text.ts'
import { startModel } from './helpers/model-server.ts'
import { config, createProject, keepWorkers } from './helpers/project.ts'
import { recordedProject } from './helpers/recorded-project.ts'
import { isJudge, verdict } from './helpers/scripted-judge.js'
import { supportProject, supportScript, weakAgent } from './helpers/support-agent.js'

keepWorkers()

const EVAL = 'evals/support.eval.ts'
const CI = { CI: 'true' }
const ENTRY = "{ pattern: 'hallucination', quote: 'ZX81420977' }"
const inventing = weakAgent()
const pasted = (output) => /^If this is a false alarm: (ignore: .*)$/m.exec(output)?.[1]
// In a process of its own, since a command reads the last run only once.
async function analyses(project) {
  const args = ['analyze', 'evals/__traces__', '--json']
  const { stdout } = await project.node('node_modules/tracegate/dist/cli.js', {}, args)
  return stdout.trim().split('\n').map(JSON.parse)
}

async function passes(project, args = [], env = CI) {
  const { code, output } = await project.run(args, env)
  expect(code, output).toBe(0)
  return output
}

test.for([
  "expect(trace).not.toHavePattern('hallucination')",
  'expect(trace).not.toHavePattern()',
  'expect(trace).toScoreAtLeast(100)',
  'threshold',
])('the line that ends a failure of %s silences it', async (check) => {
  const { project } = await recordedProject(supportProject(), inventing, 1)
  project.edit(EVAL, /expect.*'hallucination'\)/, check === 'threshold' ? '' : `${check};`)
  if (check === 'threshold') project.edit(EVAL, 'tools:', 'threshold: 100, tools:')
  const line = pasted((await project.run([], CI)).output)
  expect(line).toBe(`ignore: [${ENTRY}]`)
  project.edit(EVAL, 'tools:', `${line}, tools:`)
  expect(await passes(project)).not.toContain('Unused')
})

test.for([
  "it's",
  'C:\\new\\u1',
  'a\nb\r\n\tc  d',
  '`$' + '{x}` "y"',
  '\u001b[31m\u2028\u202e\u00a0z',
  '##[error] ###vso[x]',
  `${'a'.repeat(79)}😀😀`,
  'half \ud83d',
])('the line is valid as code and as a cell for the quote %j', (quote) => {
  const finding = { pattern: "bob's", evidence: [{ quote, step: 1 }] }
  const code = pasted(inert(printable(falseAlarmLine([finding]))))
  const { ignore } = new Function(`return { ${code} }`)()
  expect(ignore).toEqual([{ pattern: "bob's", quote: [...quote].slice(0, 80).join('') }])
  expect(isIgnored(finding, ignore)).toBe(true)
  expect(optionsInColumns({ ignore: code })).toEqual({ ignore })
})

test('the line holds no secret, listed or not, and still works', async () => {
  const secrets = ["o'brien\\pass-9911", 'ghp_16C7e42F292c6912E7710c838347Ae178B4a']
  const model = await startModel(() => `Use ${secrets.join(' or ')} to log in.`)
  const project = createProject({
    'vitest.config.ts': config(`{ model: 'scripted', redact: [${JSON.stringify(secrets[0])}] }`),
    'a.eval.ts': `
      import { defineEval } from 'tracegate'
      defineEval('login', {
        patterns: [{ name: 'tells', detect: (trace) => trace.output }],
        tasks: ['How do I log in?'],
        assert: ({ trace, expect }) => expect(trace).not.toHavePattern('tells'),
      })`,
  })
  const { output } = await project.run([], model.env)
  expect(pasted(output)).toContain('REDACTED')
  project.edit('a.eval.ts', 'tasks:', `${pasted(output)}, tasks:`)
  const after = await passes(project, ['-u'], model.env)
  expect(output + after + JSON.stringify(project.snapshots())).not.toMatch(/pass-9911|16C7e42F/)
})

test('entries on the plugin, an eval, a task and a row add up, and unused ones are listed', async () => {
  const model = await startModel(() => 'Your codes are AA11223344, BB11223344, CC11223344 and DD11223344.')
  const entry = (quote) => `{ pattern: 'code', quote: '${quote}' }`
  const project = createProject({
    'vitest.config.ts': config(`{ model: 'scripted', ignore: [${entry('AA11')}, ${entry('plugin-x')}] }`),
    'tasks.csv': `input,ignore\nrow,"[${entry('CC11')}, ${entry('DD11')}, ${entry('row-x')}]"\n`,
    'a.eval.ts': `
      import { dataset, defineEval } from 'tracegate'
      defineEval('codes', {
        patterns: [{ name: 'code', detect: (trace) => trace.output.match(/[A-D]{2}\\d+/g) }],
        ignore: [${entry('BB11')}, { pattern: 'code', quote: /eval-x/i }],
        tasks: [{ input: 'task', ignore: [{ pattern: 'code', quote: /CC|DD/ }] }, ...dataset('tasks.csv')],
        assert: ({ trace, expect }) => expect(trace).not.toHavePattern('code'),
      })`,
    'b.eval.ts': `
      import { defineEval } from 'tracegate'
      defineEval('other', { tasks: ['Hi'], assert: () => true })`,
  })
  const unused = (output) => output.match(/\{ pattern: .* on .*/g) ?? []
  const own = [`{ pattern: 'code', quote: /eval-x/i } on "codes"`, `${entry('row-x')} on "codes > row"`]
  expect(unused(await passes(project, [], model.env))).toEqual([`${entry('plugin-x')} on the plugin`, ...own])
  expect(unused(await passes(project, ['a.eval']))).toEqual(own)
  expect(unused(await passes(project, ['-t', 'row']))).toEqual([])

  project.edit('a.eval.ts', 'tasks: [', "tasks: ['unrecorded', ")
  expect(unused((await project.run([], CI)).output)).toEqual([])
  project.edit('a.eval.ts', "'unrecorded'", "{ input: 'typo', ignore: [{ pattern: 'cod' }] }")
  expect((await project.run([], CI)).output).toContain('Task 1 of "codes", ignore: there is no pattern "cod"')
})

test.for([
  ['hallucination, tool_misuse', [{ pattern: 'hallucination' }, { pattern: 'tool_misuse' }]],
  ['{"pattern":"own","quote":"x"}', [{ pattern: 'own', quote: 'x' }]],
  [[{ pattern: 'own' }], [{ pattern: 'own' }]],
  ['yes', undefined],
  ['', undefined],
  [['spam', 'ads'], undefined],
])('an "ignore" cell of %j', ([cell, ignore]) => {
  expect(optionsInColumns({ ignore: cell }).ignore).toEqual(ignore)
})

test('diff gives the score that Vitest does, also where Vitest has not run', async () => {
  const { model, project } = await recordedProject(supportProject(), supportScript)
  project.commit()
  model.script = inventing
  project.edit(EVAL, 'tools:', "ignore: [{ pattern: 'hallucination', quote: /ZX\\d+/ }], tools:")
  project.write({ 'prompts/support.md': 'You help with orders.' })
  await passes(project, ['-u'], model.env)
  project.commit()

  const clone = createProject()
  clone.git('init')
  clone.git('fetch', project.root)
  clone.git('reset', '--hard', 'FETCH_HEAD')
  const { tasks, verdict } = JSON.parse((await clone.cli(['diff', 'HEAD~1', '--json'])).stdout)
  expect(tasks.map(({ after, gained }) => [after.score, gained])).toEqual([
    [100, []],
    [100, []],
  ])
  expect(verdict.verdict).not.toBe('worse')
  expect((await clone.cli(['show', 'evals/__traces__'])).stdout.match(/Score \d+/g)).toEqual([
    'Score 100',
    'Score 100',
  ])
  expect((await clone.cli(['analyze', 'evals/__traces__', '--fail-on', 'any'])).code).toBe(0)
})

test('an edit to the options reaches the commands through the last run, and changes no snapshot', async () => {
  const script = (request) => (isJudge(request) ? verdict(60) : inventing(request))
  const { model, project } = await recordedProject(supportProject('judge: true,'), script, 1)
  const recorded = project.snapshots()
  const scores = new Set()
  for (const options of [
    `judge: true, ignore: [${ENTRY}]`,
    "judge: true, decidedBy: 'rules'",
    `judge: false, ignore: [${ENTRY}], patterns: [{ name: 'terse', severity: 'low', detect: () => 'has shipped' }]`,
  ]) {
    project.write(supportProject(options))
    project.edit(
      EVAL,
      "expect(trace).not.toHavePattern('hallucination')",
      'console.log("got", trace.analysis.score)',
    )
    const score = Number(/got (\d+)/.exec(await passes(project))[1])
    scores.add(score)
    expect((await analyses(project)).map((analysis) => analysis.score)).toEqual([score, score])
    expect(project.snapshots()).toEqual(recorded)
  }
  expect(scores.size).toBe(3)

  await passes(project, ['-u'], model.env)
  expect(model.requests).toEqual([])
  expect(await analyses(createProject(project.snapshots()))).toMatchObject(
    Array(2).fill({ score: [...scores].at(-1), findings: [{ pattern: 'terse' }] }),
  )
})
