import { expect, test } from 'vitest'
import { startModel } from './helpers/model-server.ts'
import { config, createProject, keepWorkers } from './helpers/project.ts'

keepWorkers()

const evalOf = (name) =>
  `import { defineEval } from 'tracegate'\ndefineEval('${name}', { tasks: ['${name}'], threshold: 0 })`
const UNIT = "import { test } from 'vitest'\ntest('unit', () => {})"
const CONFIG = config(
  "{ model: 'scripted', include: process.env.INCLUDE }",
  "test: { exclude: ['**/node_modules/**', ...JSON.parse(process.env.EXCLUDE)] }",
)

async function projectWith(files) {
  const model = await startModel(() => 'Hello.')
  const evals = Object.entries(files).map(([name, file]) => [file, evalOf(name)])
  const project = createProject({
    ...Object.fromEntries(evals),
    'vitest.config.ts': CONFIG,
    'unit.test.ts': UNIT,
  })
  return async (exclude, args = [], env = {}) => {
    const all = { ...model.env, ...env, TRACEGATE_MODE: 'live', EXCLUDE: JSON.stringify(exclude) }
    const result = await project.run(args, all)
    return {
      ...result,
      paid: model.requests
        .splice(0)
        .map(({ input }) => input)
        .sort(),
    }
  }
}

test('an excluded eval does not run, unless the pattern only keeps evals out of the unit tests', async () => {
  const run = await projectWith({
    cheap: 'evals/cheap.eval.ts',
    folder: 'evals/costly/a.eval.ts',
    file: 'evals/big.eval.ts',
    suffix: 'evals/b.slow.eval.ts',
    package: 'legacy/evals/a.eval.ts',
    built: 'dist/cheap.eval.js',
  })
  const general = ['**/*.eval.ts', 'evals/**', '**/evals/**', './evals/**/*.eval.{ts,js}', '{dist,evals}/**']
  const narrow = ['evals/costly/**', '**/big.eval.ts', '**/*.slow.eval.ts', 'legacy/evals/**']
  const narrowed = await run([...general, ...narrow])
  expect(narrowed).toMatchObject({ code: 0, paid: ['cheap'] })
  expect(narrowed.output).toContain('"test.exclude" leaves out 4 eval files: evals/b.slow.eval.ts, evals/big')

  expect((await run(['dist/**', 'evals/*/*.eval.ts'])).paid).toEqual(['cheap', 'file', 'package', 'suffix'])
  expect((await run(['dist/**', 'evals/*.eval.ts'])).paid).toEqual(['folder', 'package'])

  expect((await run(['dist/**'], ['--dir', 'evals/costly'])).paid).toEqual(['folder'])

  const flagged = await run(general, ['--exclude', 'evals/**', '--exclude', 'unit.test.ts'])
  expect(flagged).toMatchObject({ code: 0, paid: ['package'] })
  expect(flagged.output).toMatch(/Test Files +1 passed \(1\)/)
})

test('a config never hides every eval without a word', async () => {
  const run = await projectWith({ only: 'e2e/evals/costly/a.eval.ts' })
  expect(await run(['e2e/evals/**', 'e2e/**/*.eval.ts'])).toMatchObject({ code: 0, paid: ['only'] })
  expect(await run(['e2e/**'], [], { INCLUDE: 'e2e/**/*.ts' })).toMatchObject({ code: 0, paid: ['only'] })
  expect(await run(['e2e/**'])).toMatchObject({
    code: 1,
    paid: [],
    output: expect.stringContaining(
      'No eval would run: "test.exclude" matches every eval file, such as e2e/evals',
    ),
  })
  expect(await run(['e2e/evals/costly/**'])).toMatchObject({
    code: 0,
    paid: [],
    output: expect.stringContaining('leaves out 1 eval file'),
  })
})

test("a monorepo's package obeys its own patterns, and the flag", async () => {
  const model = await startModel(() => 'Hello.')
  const project = createProject({
    'vitest.config.ts': "export default { test: { projects: ['packages/*'] } }",
    'packages/bot/vitest.config.ts': config(
      undefined,
      "test: { name: 'bot', exclude: ['src/**/*.eval.ts', 'src/old/evals/**'] }",
    ),
    'packages/bot/src/a.eval.ts': evalOf('cheap'),
    'packages/bot/src/b.eval.ts': evalOf('flagged'),
    'packages/bot/src/old/evals/a.eval.ts': evalOf('old'),
  })
  const { code, output } = await project.run(['--exclude', '**/b.eval.ts'], model.env)
  expect(code, output).toBe(0)
  expect(model.requests.map(({ input }) => input)).toEqual(['cheap'])
})
