import { expect, test } from 'vitest'
import { startModel } from './helpers/model-server.ts'
import { createProject, keepWorkers } from './helpers/project.ts'
import { isRewriter, supportProject, supportScript } from './helpers/support-agent.js'

keepWorkers()

const DEMAND = 'Always give the customer a tracking number.\n'

test('100 tasks are optimized within the default budget, and a smaller one is refused before any call', async () => {
  // Three orders in ten get a made-up number.
  const model = await startModel((request) =>
    request.results.length && request.system.includes(DEMAND.trim()) && /[0-2]\?/.test(request.input)
      ? 'It has shipped. Your tracking number is ZX81420977.'
      : supportScript(request),
  )
  const files = supportProject(
    "tasks: Array.from({ length: 100 }, (_, n) => 'Where is order A-' + (1000 + n) + '?'),",
  )
  const project = createProject({ ...files, 'prompts/support.md': files['prompts/support.md'] + DEMAND })
  expect((await project.run([], model.env)).output).toMatch(/30 failed/)
  model.requests.length = 0

  const refused = await project.run(['--', '--optimize', '--max-calls', '200'], model.env)
  expect(refused.output).toMatch(
    /not started.* at 2 calls each, and budget\.calls is 200\.\nRaise .* to \d+\./,
  )
  expect([refused.code, model.requests.length]).toEqual([1, 0])

  const { code, output } = await project.run(['--', '--optimize', '--generate-skill'], model.env)
  expect(code, output).toBe(0)
  expect(output).toMatch(
    /Planned: up to 250 runs[\s\S]*a sample of \d+[\s\S]*without line 3, (\d+) of \1 pass/,
  )
  expect(project.read('prompts/support.md')).toBe(files['prompts/support.md'])
  expect(model.requests.length).toBeLessThanOrEqual(500)
  expect(model.requests.filter(isRewriter)).toEqual([])
  expect(project.read('skills/support-prompt/SKILL.md')).toMatch(
    /Edits that were tried\n\n- Removed "Always give/,
  )
})
