import { expect, test } from 'vitest'
import { captureTrace } from '../src/public/core.ts'
import { exact } from '../src/public/scorers.ts'
import { startModel } from './helpers/model-server.ts'
import { config, createProject, keepWorkers } from './helpers/project.ts'

keepWorkers()

const scores = { reasoningClarity: 90, goalAdherence: 5, toolUse: 90, errorRecovery: 90 }
const script = ({ body, input }) => {
  if (body.model === 'judge')
    return JSON.stringify({ scores, findings: [], strengths: [], weaknesses: ['Wrong city.'] })
  return input.includes('code') ? 'Your code is ZX81420977.' : 'Lyon'
}

test("a plain test fails on a scorer's threshold, the plugin's, and a judge's wrong answer", async () => {
  const model = await startModel(script)
  const project = createProject({
    'vitest.config.ts': config("{ model: 'scripted', threshold: 95 }"),
    'a.eval.ts': `import { captureTrace } from 'tracegate'
      import { exact } from 'tracegate/scorers'
      import { test } from 'vitest'
      const capital = { input: 'Capital?', expected: 'Paris' }
      const code = { input: 'What is my code?', tools: [{ name: 'look', run: () => 'none' }] }
      test('scorer', () => captureTrace({ ...capital, scorers: [exact({ threshold: 100 })] }))
      test('caught', () => captureTrace({ ...capital, scorers: [exact()] }).catch(() => {}))
      test('plugin', () => captureTrace(code))
      test('judge', () => captureTrace({ ...capital, judge: 'judge', threshold: 0 }))
      test('right', () => captureTrace({ ...capital, expected: 'Lyon', scorers: [exact()] }))
      test('measured', () => captureTrace({ ...capital, scorers: [exact({ threshold: 0 })] }))
      test('lowered', () => captureTrace({ ...code, threshold: 0 }))
      test.fails('known', () => captureTrace(code))`,
  })
  for (const env of [model.env, { CI: 'true' }]) {
    const { output } = await project.run([], env)
    const failed = Array.from(output.matchAll(/FAIL .* > (\w+)/g), ([, name]) => name)
    expect(failed, output).toEqual(['scorer', 'caught', 'plugin', 'judge'])
    expect(output).toMatch(/"exact" to give at least 100, and it gave 0[\s\S]*a\.eval\.ts:6:/)
    expect(output).toContain('Expected a score of at least 95')
    expect(output).toContain('the answer is not the expected one')
  }
})

test("tracegate/core's captureTrace throws on them, and the error has the trace", async () => {
  const { options: model } = await startModel(script)
  const capital = { model, input: 'Capital?', expected: 'Paris' }
  const missed = await captureTrace({ ...capital, scorers: [exact()] }).catch((error) => error)
  expect(missed.message).toContain('"exact" to give at least 100, and it gave 0')
  expect(missed.trace.output).toBe('Lyon')
  await expect(captureTrace({ ...capital, judge: { ...model, id: 'judge' } })).rejects.toThrow(
    'not the expected one',
  )
  const code = { model, input: 'What is my code?', tools: [{ name: 'look', run: () => 'none' }] }
  await expect(captureTrace({ ...code, threshold: 95 })).rejects.toThrow('a score of at least 95')
  const { analysis } = await captureTrace({ ...capital, scorers: [exact({ threshold: 0 })] })
  expect(analysis.scores.exact).toBe(0)
})
