import { expect, test } from 'vitest'
import { startModel } from './helpers/model-server.ts'
import { config, createProject, keepWorkers } from './helpers/project.ts'
import { CURE, ONLY_REWRITES, supportProject, weakAgent } from './helpers/support-agent.js'

keepWorkers()

const CI = { CI: 'true' }
const withoutPlugin = (rest) => `export default { ${rest} }`
const PROJECTS = "test: { projects: ['packages/*'] }"

/** A package whose eval passes only with its own alias, setup file and global setup. */
function pack(name, configOf, evalFile = 'a.eval.ts') {
  const files = {
    'vitest.config.ts': configOf(`resolve: { alias: { '@': import.meta.dirname + '/src' } },
      test: { name: '${name}', setupFiles: './setup.ts', globalSetup: './global.ts' }`),
    'src/name.ts': `export default '${name}'`,
    'setup.ts': `globalThis.setUp = [...(globalThis.setUp ?? []), '${name}']`,
    'global.ts': `export default (project) => { console.log('started ${name}'); project.provide('owner', '${name}') }`,
    'unit.test.ts': "import { test } from 'vitest'\ntest('unit', () => {})",
    [evalFile]: `import { defineEval } from 'tracegate'
      import { expect, inject } from 'vitest'
      import name from '@/name'
      defineEval('${name}', { tasks: ['Hi'], assert() {
        expect([name, inject('owner'), setUp.at(-1)]).toEqual(['${name}', '${name}', '${name}'])
        console.log('set up: ' + setUp)
      } })`,
  }
  return Object.fromEntries(Object.entries(files).map(([file, text]) => [`packages/${name}/${file}`, text]))
}

const started = (output) => output.match(/started \w+/g).sort()

test('with the plugin at the root, each eval runs once, with the config of its package', async () => {
  const model = await startModel(() => 'Hello.')
  const project = createProject({
    '.env': `ANTHROPIC_BASE_URL=${model.url}`,
    'vitest.config.ts': config(
      "{ model: 'scripted', include: ['**/*.eval.ts', 'packages/*/checks/*.ts'] }",
      `resolve: { alias: { '@': '/nowhere', shared: import.meta.dirname + '/shared.ts' } },
       test: { setupFiles: './setup.ts', exclude: ['packages/a/costly.eval.ts'], projects: ['packages/*',
         { extends: false, resolve: { alias: { own: import.meta.dirname + '/shared.ts' } }, test: { name: 'inline', root: './app' } }] }`,
    ),
    'packages/c/.env': `ANTHROPIC_BASE_URL=${model.url}`,
    'shared.ts': '',
    'setup.ts': "import 'shared'\nglobalThis.setUp = ['root']",
    'top.eval.ts':
      "import { defineEval } from 'tracegate'\ndefineEval('top', { tasks: ['Hi'], threshold: 0 })",
    'app/a.eval.ts':
      "import 'own'\nimport { defineEval } from 'tracegate'\ndefineEval('app', { tasks: ['Hi'], threshold: 0 })",
    'packages/a/costly.eval.ts': "throw new Error('excluded')",
    ...pack('a', withoutPlugin),
    ...pack('b', withoutPlugin, 'checks/one.ts'),
    ...pack('c', (rest) => config("{ model: 'its-own' }", rest)),
  })
  const { output } = await project.run()
  expect(output).toMatch(/replaying 5 new recordings[\s\S]*Tests +8 passed \(8\)/)
  expect(output).toContain('set up: root,a')
  expect(started(output)).toEqual(['started a', 'started b', 'started c'])
  expect(model.requests.filter(({ body }) => body.model === 'its-own')).toHaveLength(1)
  expect((await project.run(['--project', 'evals'], CI)).output).toMatch(/Tests +5 passed \(5\)/)
})

test('with the plugin in packages, one filter runs their evals, and --project includes them', async () => {
  const model = await startModel(() => 'Hello.')
  const project = createProject({
    'vitest.config.ts': `import { tracegate } from 'tracegate/plugin'
      export default { test: { projects: ['packages/*', { plugins: [tracegate({ model: 'scripted' })],
        resolve: { alias: { own: import.meta.dirname + '/app/own.ts' } }, test: { name: 'inline', root: './app' } }] } }`,
    'app/own.ts': '',
    'app/a.eval.ts':
      "import 'own'\nimport { defineEval } from 'tracegate'\ndefineEval('app', { tasks: ['Hi'], threshold: 0 })",
    ...pack('a', (rest) => config(undefined, rest)),
    ...pack('b', (rest) => config(undefined, rest)),
  })
  const { output } = await project.run(['.eval.'], model.env)
  expect(output).toMatch(/replaying 3 new recordings[\s\S]*Tests +3 passed \(3\)/)
  expect(started(output)).toEqual(['started a', 'started b'])
  expect((await project.run(['--project', 'a'], CI)).output).toMatch(/Tests +2 passed \(2\)/)
  expect((await project.run(['--root', 'packages/b'], CI)).output).toMatch(/Tests +2 passed \(2\)/)
})

const ALIAS = "resolve: { alias: { '@': import.meta.dirname } }"
test.each([
  ['the root', config(ONLY_REWRITES, PROJECTS), withoutPlugin(ALIAS)],
  ['a package', withoutPlugin(PROJECTS), config(ONLY_REWRITES, ALIAS)],
])('optimize, mutate and confirm work with the plugin in %s', async (_, top, own) => {
  const model = await startModel(weakAgent())
  const files = supportProject()
  const PROMPT = 'packages/bot/prompts/support.md'
  const project = createProject({
    'vitest.config.ts': top,
    // Its model must not rewrite another package's prompt.
    'packages/aside/vitest.config.ts': config(ONLY_REWRITES.replace("'scripted'", "'other'")),
    'packages/bot/vitest.config.ts': own,
    'packages/bot/lib.ts': '',
    [PROMPT]: files['prompts/support.md'],
    'packages/bot/evals/a.eval.ts': `import '@/lib'\n${files['evals/support.eval.ts'].replace(/, \{ name: 'second.*\}\]/, ']')}`,
  })
  const optimized = await project.cli(['optimize'], model.env)
  expect(optimized.code, optimized.output).toBe(0)
  expect(project.read(PROMPT)).toContain(CURE)
  expect(new Set(model.requests.map(({ body }) => body.model))).toEqual(new Set(['scripted']))
  const mutated = await project.cli(['mutate', '--json'])
  expect(JSON.parse(mutated.stdout).caught, mutated.output).toBeGreaterThan(0)

  project.commit()
  project.edit(PROMPT, CURE, '')
  await project.run(['-u'], model.env)
  const confirmed = await project.cli(['confirm', '--json'], model.env)
  expect(JSON.parse(confirmed.stdout).tasks, confirmed.output).toMatchObject([{ verdict: 'regression' }])
})

test("a secret in a package's .env is hidden, though it never enters the environment", async () => {
  const secret = 'plum-Otter-4471-lamp'
  const model = await startModel(() => `It is ${secret}`)
  const project = createProject({
    'vitest.config.ts': config(undefined, PROJECTS),
    'packages/a/vitest.config.ts': withoutPlugin(''),
    'packages/a/.env': `DB_PASSWORD=${secret}`,
    'packages/a/a.eval.ts':
      "import { defineEval } from 'tracegate'\ndefineEval('a', { tasks: ['Hi'], threshold: 0 })",
  })
  expect((await project.run(['.eval.'], model.env)).code).toBe(0)
  expect(Object.values(project.snapshots()).join()).toContain('It is [REDACTED')
})
