import { rmSync } from 'node:fs'
import { expect, test } from 'vitest'
import { startModel } from './helpers/model-server.ts'
import { createProject, keepWorkers } from './helpers/project.ts'
import { orderIn } from './helpers/support-agent.js'

keepWorkers()

const IMPORT = "import { tracegate } from 'tracegate/plugin'"
const CALL = "tracegate({ model: 'claude-sonnet-5-5', judge: true })"

const VERDICT = {
  scores: { reasoningClarity: 90, goalAdherence: 90, toolUse: 90, errorRecovery: 90 },
  findings: [],
}

const bareProject = (files) => createProject({ 'vitest.config.ts': undefined, ...files })

function agentAndJudge({ body, input, results }) {
  if (!body.tools) return JSON.stringify(VERDICT)
  const id = orderIn(input)
  return results.length
    ? `Order ${id} is ${JSON.parse(results[0]).status}.`
    : { calls: [['get_order', { id }]] }
}

test('its first eval records with a judge as written, and then replays with no key', async () => {
  const model = await startModel(agentAndJudge)
  const project = bareProject({ 'package.json': '{}' })
  const { code, output } = await project.cli(['init'])
  expect(code).toBe(0)
  expect(output).toContain('created  vitest.config.mts')
  expect(output).toContain('1. Put ANTHROPIC_API_KEY=... in .env')
  expect(project.read('.gitignore')).toBe('node_modules\n.tracegate\n.env\ntracegate-report.html\n')
  expect(project.read('.gitattributes')).toContain('**/__traces__/** linguist-generated')

  project.write({ '.env': `ANTHROPIC_BASE_URL=${model.url}\n` })
  const recorded = await project.run(['evals/orders.eval.ts'])
  expect(recorded.output).toContain('2 tasks: 2 passed (rules and judge)')
  rmSync(project.path('.env'))
  expect((await project.run([], { CI: 'true' })).code).toBe(0)

  // The comment in the example leads to an eval like the guide's.
  project.edit('evals/orders.eval.ts', /\/\/ +(agent: .*)\n.*/, '$1')
  project.edit('evals/orders.eval.ts', /^/, "const answer = () => { throw new Error('my own agent') }\n")
  expect((await project.run(['-u'], model.env)).output).toContain('my own agent')
})

test.each([
  ['no config', {}],
  ['a Vite config', { 'vite.config.ts': "export default {\n  resolve: { alias: { '@': '/src' } },\n}" }],
])(
  "in an app with %s, `vitest run` resolves its paths and leaves other runners' tests alone",
  async (_, files) => {
    const model = await startModel(agentAndJudge)
    const project = bareProject({
      'tsconfig.json': '{ "compilerOptions": { "paths": { "@/*": ["./src/*"] } } }',
      'src/agent.ts': '',
      'src/jest.test.ts': "it('has globals', () => {})",
      'src/unit.test.ts': "import { test } from 'vitest'\ntest('unit', () => {})",
      'e2e/chat/send.spec.ts': "import { test } from '@playwright/test'",
      ...files,
    })
    await project.cli(['init'])
    project.edit('evals/orders.eval.ts', /^/, "import '@/agent'\n")
    project.write({ 'e2e/later.spec.ts': "import { test } from '@playwright/test'" })
    const { code, output } = await project.run([], model.env)
    expect(output).toMatch(/Tests +3 passed \(3\)/)
    expect(code, output).toBe(0)
  },
)

test('overwrites nothing, and a second run changes nothing', async () => {
  const project = bareProject({ 'evals/prompts/orders.md': 'Mine.', '.gitignore': '/.env\r\nnode_modules/' })
  await project.cli(['init'])
  expect(project.read('evals/prompts/orders.md')).toBe('Mine.')
  expect(project.read('.gitignore')).toBe('/.env\r\nnode_modules/\r\n.tracegate\r\ntracegate-report.html\r\n')
  const before = project.files()
  expect((await project.cli(['init'])).output).not.toMatch(/created|updated/)
  expect(project.files()).toEqual(before)
})

test.each([
  ['export default defineConfig({})', `export default defineConfig({plugins: [${CALL}]})`],
  ['export default { plugins: [react()] }', `export default { plugins: [${CALL}, react()] }`],
  [
    "export default defineConfig({\n\t// plugins: [\n\ttest: { include: ['**/*.ts'], projects: [{ plugins: [] }] },\n})",
    `export default defineConfig({\n\tplugins: [${CALL}],\n\t// plugins: [\n\ttest: { include: ['**/*.ts'], projects: [{ plugins: [] }] },\n})`,
  ],
  [
    'export default defineConfig({\n  plugins: [\n    vue(),\n  ],\n})',
    `export default defineConfig({\n  plugins: [\n    ${CALL},\n    vue(),\n  ],\n})`,
  ],
])('adds the plugin to %j', async (before, after) => {
  const directive = '/// <reference types="vitest/config" />\n'
  const project = bareProject({ 'vite.config.ts': directive + before })
  await project.cli(['init'])
  expect(project.read('vite.config.ts')).toBe(`${directive}${IMPORT}\n${after}`)
  expect(project.exists('vitest.config.ts')).toBe(false)
})

test.each([
  'export default defineConfig(({ mode }) => ({ plugins: [] }))',
  'export default defineConfig({ ...base })',
  'export default defineConfig({ plugins })',
  "export default defineConfig({ 'plugins': [a()] })",
  'export default defineConfig({ plugins: [a()].map(wrap) })',
  'export default mergeConfig(base, defineConfig({}))',
  'module.exports = {}',
])('prints the lines for %j, and leaves it alone', async (source) => {
  const project = bareProject({ 'vitest.config.js': source })
  const { output } = await project.cli(['init'])
  expect(project.read('vitest.config.js')).toBe(source)
  expect(output).toContain(IMPORT)
  expect(output).toContain(`plugins: [${CALL}]`)
})

test('writes the model that it is given, and says what to install', async () => {
  const project = bareProject({ 'pnpm-lock.yaml': '' })
  for (const name of ['vitest', 'zod']) rmSync(project.path(`node_modules/${name}`))
  const { output } = await project.cli([
    'init',
    '--model=qwen3',
    '--api=openai',
    '--base-url=http://localhost:1/v1',
  ])
  expect(project.read('vitest.config.ts')).toContain(
    "model: { id: 'qwen3', api: 'openai', baseURL: 'http://localhost:1/v1' } })",
  )
  expect(output).toContain('The judge is off, as a small local model')
  expect(output).not.toContain('and its judge')
  expect(output).toContain('1. Install what is missing: pnpm add -D vitest zod')
  expect(output).not.toContain('API_KEY')
})

const withPackage = (name) => ({
  'package.json': JSON.stringify({ type: 'module', dependencies: { [name]: '*' } }),
})

test.each([
  [withPackage('@ai-sdk/openai'), {}, "{ id: 'gpt-5.6', api: 'openai-responses' }", 'Put OPENAI_API_KEY'],
  [withPackage('openai'), { ANTHROPIC_API_KEY: 'a' }, "{ id: 'gpt-5.6',", 'Put OPENAI_API_KEY'],
  [{ '.env': 'ANTHROPIC_API_KEY=\nOPENAI_API_KEY=a' }, {}, "{ id: 'gpt-5.6',", '1. Record'],
  [{ '.env': 'TRACEGATE_MODEL=gpt-5' }, {}, "{ id: 'gpt-5', api: 'openai-responses' }", 'Put OPENAI_API_KEY'],
  [
    withPackage('openai'),
    { OPENAI_BASE_URL: 'http://127.0.0.1:1/v1' },
    "{ id: 'gpt-5.6', api: 'openai' }",
    'keeps its model',
  ],
  [withPackage('@google/genai'), {}, "{ id: 'gemini-", 'Put GEMINI_API_KEY'],
  [
    { ...withPackage('@anthropic-ai/sdk'), '.env': 'GOOGLE_API_KEY=a' },
    {},
    "'claude-",
    'Put ANTHROPIC_API_KEY',
  ],
])('with %j and %j, the model is %s', async (files, env, model, step) => {
  const project = bareProject(files)
  expect((await project.cli(['init'], env)).output).toContain(step)
  expect(project.read('vitest.config.ts')).toContain(`model: ${model}`)
})

test("a project with only Gemini's key in .env is ready to record", async () => {
  const project = bareProject({ '.env': 'GOOGLE_GENERATIVE_AI_API_KEY=gemini-test-key\n' })
  expect((await project.cli(['init'])).output).toContain('1. Record')
  expect(project.read('vitest.config.ts')).toContain("baseURL: 'https://generativelanguage.googleapis.com/")
})

test('with Yarn, which installs no peers, asks for Vite too', async () => {
  const { output } = await bareProject({ 'yarn.lock': '' }).cli(['init'])
  expect(output).toContain('yarn add -D vite\n')
})

test.each([
  [{ 'package.json': undefined }, [], 'There is no package.json here'],
  [{}, ['--api', 'openai'], 'add --model ID'],
  [{}, ['--api', 'openai-responses'], 'add --model ID'],
  [{}, ['--api', 'gemini'], 'gemini'],
])('refuses %j %j and writes nothing', async (files, args, message) => {
  const project = bareProject(files)
  const before = project.files()
  expect(await project.cli(['init', ...args])).toMatchObject({
    code: 2,
    output: expect.stringContaining(message),
  })
  expect(project.files()).toEqual(before)
})

test.each([
  ['http://127.0.0.1:1', false],
  ['https://models.example', true],
])('with %s as the endpoint in .env, the judge is on: %s', async (url, hasJudge) => {
  const project = bareProject({ '.env': `ANTHROPIC_BASE_URL=${url}\n` })
  const { output } = await project.cli(['init', '--model', 'mine'])
  expect(project.read('vitest.config.ts').includes('judge: true')).toBe(hasJudge)
  expect(output.includes('The judge is off')).toBe(!hasJudge)
})
