import { basename } from 'node:path'
import { expect, test } from 'vitest'
import { snapshotStem } from '../src/snapshot/names.ts'
import { startModel } from './helpers/model-server.ts'
import { createProject, keepWorkers } from './helpers/project.ts'

keepWorkers()

const [FIRST, SECOND] = ['丄兢', '丫値']
const CI = { CI: 'true' }

const evalOf = (...tasks) => ({
  'a.eval.ts': `import { defineEval } from 'tracegate'
    defineEval('问答', { tasks: ${JSON.stringify(tasks)}, assert: ({ trace, task }) => trace.output === task.input })`,
})
const names = (project) => Object.keys(project.snapshots()).map((file) => basename(file))

async function expectTests(running, tests) {
  const { code, output } = await running
  expect(output).toMatch(new RegExp(`Tests +${tests} \\(`))
  expect(output).not.toMatch(/obsolete/i)
  expect(code).toBe(0)
}

test('a task with the digest of a recorded one gets its own snapshot, and keeps it', async () => {
  expect(snapshotStem(['问答', FIRST], String)).toBe(snapshotStem(['问答', SECOND], String))
  const model = await startModel(({ input }) => input)
  const project = createProject(evalOf(FIRST))
  await project.run([], model.env)
  const recorded = project.snapshots()
  expect(names(project)).toEqual(['trace-79e015c9.jsonl'])

  project.write(evalOf(SECOND, FIRST))
  await expectTests(project.run(['-t', SECOND, '-u'], model.env), '1 passed \\| 1 skipped')
  expect(project.snapshots()).toMatchObject(recorded)
  const own = names(project).filter((name) => name !== 'trace-79e015c9.jsonl')
  expect(own).toEqual([expect.stringMatching(/^trace-[0-9a-f]{16}-79e015c9\.jsonl$/)])
  await expectTests(project.run([], CI), '2 passed')

  project.write(evalOf(SECOND))
  expect((await project.run(['-u'], model.env)).code).toBe(0)
  expect(names(project)).toEqual(own)
  expect(model.requests).toHaveLength(2)
})

test('two new plain tests with one digest both record, and a skipped one keeps its snapshot', async () => {
  const model = await startModel(({ input }) => input)
  const project = createProject({
    'a.eval.ts': `import { captureTrace } from 'tracegate'
      import { describe, expect, test } from 'vitest'
      describe('问答', () => {
        for (const input of ['${FIRST}', '${SECOND}'])
          test.skipIf(process.env.SKIP === input)(input, async () => expect((await captureTrace({ input })).output).toBe(input))
      })`,
  })
  await expectTests(project.run([], model.env), '2 passed')
  await expectTests(project.run(['-u'], { ...model.env, SKIP: FIRST }), '1 passed \\| 1 skipped')
  await expectTests(project.run([], CI), '2 passed')
  expect(names(project)).toHaveLength(2)
  expect(model.requests).toHaveLength(2)
})
