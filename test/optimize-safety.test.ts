import { rmSync } from 'node:fs'
import { expect, test } from 'vitest'
import { config, keepWorkers } from './helpers/project.ts'
import { recordedProject } from './helpers/recorded-project.ts'
import { CURE, ONLY_REWRITES, supportProject, weakAgent } from './helpers/support-agent.js'

keepWorkers()

const OPTIMIZE = ['--', '--optimize']
const PROMPT = 'prompts/support.md'
const EVAL = 'evals/support.eval.ts'
const WEAK = weakAgent()
const FILES = { ...supportProject(), 'vitest.config.ts': config(ONLY_REWRITES) }

const killedAtPrompt = {
  FAIL_AT: 'renameSync prompts/support 1 kill',
  NODE_OPTIONS: `--require ${import.meta.dirname}/helpers/fail-at-write.cjs`,
}

test('a revert after a kill stands, and the journal cannot be committed', async () => {
  const { model, project } = await recordedProject(FILES, WEAK, 1)
  project.commit()
  expect((await project.run(OPTIMIZE, { ...model.env, ...killedAtPrompt })).code).toBe(null)
  expect.soft(project.git('status', '--short')).not.toContain('.tracegate')
  project.git('checkout', '.')
  expect((await project.run([], { CI: 'true' })).code).toBe(1)
  expect(project.git('status', '--short')).toBe('')
})

test('a revert stands when the commit has the very text of the rewrite', async () => {
  const { model, project } = await recordedProject(FILES, WEAK, 1)
  const weak = project.snapshots()
  project.write({ [PROMPT]: `${FILES[PROMPT]}${CURE}\n` })
  model.script = (request) => (request.results.length ? 'It has shipped.' : WEAK(request))
  await project.run(['-u'], model.env)
  project.commit()

  project.write({ ...weak, [PROMPT]: FILES[PROMPT] })
  model.script = WEAK
  expect((await project.run(OPTIMIZE, { ...model.env, ...killedAtPrompt })).code).toBe(null)
  project.git('checkout', '.')
  expect((await project.run([], { CI: 'true' })).code).toBe(0)
  expect(project.git('status', '--short')).toBe('')
})

test('is refused, for nothing, while a test that does not run has a snapshot of the prompt', async () => {
  const OTHER = 'evals/other.eval.ts'
  const other = `import { captureTrace, defineEval, prompt } from 'tracegate'
import { describe, test } from 'vitest'
const support = prompt('../prompts/support.md')
defineEval('same prompt', { prompt: support, tasks: ['Hi'], threshold: 1 })
defineEval('similar prompt', { prompt: prompt('../prompts/similar.md'), tasks: ['Hi'], threshold: 1 })
describe('plain', () => {
  test('embeds it', async (context) => {
    await captureTrace({ prompt: 'Be "kind".\\n' + support, input: 'Hi' })
  })
})`
  const script = (request) => (request.input === 'Hi' ? 'Hello.' : WEAK(request))
  const files = {
    ...FILES,
    [OTHER]: other,
    'prompts/similar.md': 'You sell hats.\nAlways look the order up first.\n',
  }
  const { model, project } = await recordedProject(files, script, 1)
  for (const [from, to, message] of [
    ["defineEval('similar", "defineEval.only('similar", `${OTHER} has an .only`],
    ["test('embeds", "test.only('embeds", `${OTHER} has an .only`],
    ["defineEval('same", "defineEval.skipIf(!process.env.CI)('same", '"same prompt > Hi" is skipped'],
    ['await capture', 'context.skip(); await capture', '"plain > embeds it" is skipped'],
    ['await capture', 'JSON.parse(process.env.DATA); await capture', 'does not reach its agent'],
  ]) {
    project.write({ [OTHER]: other.replace(from, to) })
    const { code, output } = await project.run([EVAL, ...OPTIMIZE], model.env)
    expect([code, output]).toEqual([1, expect.stringContaining(message)])
  }
  project.write({ [OTHER]: other })
  const flagged = await project.run(['--exclude', OTHER, ...OPTIMIZE], model.env)
  project.write({ 'vitest.config.ts': config(ONLY_REWRITES, `test: { exclude: ['${OTHER}'] }`) })
  for (const { code, output } of [flagged, await project.run([EVAL, ...OPTIMIZE], model.env)])
    expect([code, output]).toEqual([1, expect.stringContaining(`${OTHER} is excluded`)])
  expect(model.requests).toHaveLength(0)

  // An excluded eval with no snapshot is in nobody's way, and is not recorded.
  const NEW = 'evals/new.eval.ts'
  project.write({
    'vitest.config.ts': FILES['vitest.config.ts'],
    [NEW]: other.replaceAll("'Hi'", "'Costly'"),
  })

  // These are skipped too, but one has no snapshot and the other has another prompt.
  project.write({ [OTHER]: other.replaceAll("defineEval('", "defineEval.skip('") })
  rmSync(project.path(Object.keys(project.snapshots()).find((file) => file.includes('same-prompt'))))
  const { code, output } = await project.run([EVAL, '--exclude', NEW, ...OPTIMIZE], model.env)
  expect(code, output).toBe(0)
  expect(JSON.stringify(model.requests)).not.toContain('Costly')
  expect((await project.run(['--exclude', NEW], { CI: 'true' })).code).toBe(0)
})

test("checks its skill first, and keeps the user's files among the artifacts of several prompts", async () => {
  const mine = { 'evals/prompt_1/notes.md': 'Mine', 'skills/other-prompt/SKILL.md': 'Mine' }
  const files = {
    ...FILES,
    ...mine,
    'prompts/other.md': 'You are other.\n',
    'evals/other.eval.ts': FILES[EVAL].replace('support.md', 'other.md'),
  }
  const { model, project } = await recordedProject(files, WEAK, 1)
  const args = [...OPTIMIZE, '--artifacts-dir', 'evals']
  const refused = await project.run([...args, '--generate-skill'], model.env)
  expect(refused.output).toContain('skills/other-prompt/SKILL.md, which is part of a skill')
  expect(model.requests).toHaveLength(0)

  expect((await project.run(args, model.env)).code).toBe(0)
  const summaries = () => Object.keys(project.files()).filter((file) => file.endsWith('summary.json'))
  expect(summaries()).toEqual(['evals/prompt_1/summary.json', 'evals/prompt_2/summary.json'])
  expect((await project.run([EVAL, ...args], model.env)).code).toBe(0)
  expect([summaries(), project.exists('evals/prompt_2')]).toEqual([['evals/summary.json'], false])
  expect(project.files()).toMatchObject(mine)
})
