import { expect, test } from 'vitest'
import { startModel } from './helpers/model-server.ts'
import { createProject, keepWorkers } from './helpers/project.ts'
import { supportProject, supportScript } from './helpers/support-agent.js'

keepWorkers()

test('merged shards give one summary, one job summary, and annotations at the lines of the evals', async () => {
  const model = await startModel((request) =>
    request.results.length && request.input.includes('B-2002')
      ? 'Your tracking number is ZX81420977.'
      : supportScript(request),
  )
  const project = createProject({
    ...supportProject(),
    'evals/greeting.eval.ts': `import { defineEval } from 'tracegate'

defineEval('greeting', { prompt: 'Greet.', tasks: ['Hello'], threshold: 50 })`,
  })
  await project.run(['support'], model.env)
  project.write({ 'evals/typo.eval.ts': 'defineEvil()' })

  const github = { CI: 'true', GITHUB_ACTIONS: 'true', GITHUB_STEP_SUMMARY: project.path('summary.md') }
  project.write({ 'summary.md': 'An earlier step.\n' })
  for (const shard of ['1/2', '2/2']) {
    const { output } = await project.run([`--shard=${shard}`, '--reporter=blob'], github)
    expect(output).toContain('This run spent nothing')
    expect(output).not.toMatch(/^tracegate {2}\d/m)
  }
  expect(project.read('summary.md')).toBe('An earlier step.\n')

  const { code, output } = await project.run(['--merge-reports'], github)
  expect(code).toBe(1)
  expect(output.match(/^tracegate {2}\d.*/gm)).toEqual([
    'tracegate  3 tasks: 1 passed, 1 failed, 1 error (rules only); 1 file failed',
  ])
  expect(output).not.toContain('This run spent')

  const assertion =
    project
      .read('evals/support.eval.ts')
      .split('\n')
      .findIndex((line) => line.includes('toHavePattern')) + 1
  expect(output).toMatch(
    new RegExp(`::error file=.*/evals/support.eval.ts,title=.*second order,line=${assertion},`),
  )
  expect(output).toMatch(/::error file=.*\/evals\/greeting.eval.ts,title=.*,line=3,.*is missing/)

  const markdown = project.read('summary.md')
  expect(markdown).toMatch(/^An earlier step\./)
  expect(markdown.match(/^## tracegate$/gm)).toHaveLength(1)
  expect(markdown).toMatch(/\| ❌ support agent \| 1\/2 \| [\d.]+ \| – \| 480 \| unknown \| 2 replayed \|/)
  expect(markdown).toContain('1 task not scored (missing recording)')
  expect((await project.cli(['report'])).output).toContain('with 3 traces')
})
