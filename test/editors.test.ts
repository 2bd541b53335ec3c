import { execSync } from 'node:child_process'
import { expect, test } from 'vitest'
import { config, keepWorkers } from './helpers/project.ts'
import { recordedProject } from './helpers/recorded-project.ts'

keepWorkers()

const FILES = {
  'vitest.config.ts': config("{ model: 'scripted', redact: ['Falcon'] }"),
  'rows.json': JSON.stringify([{ input: 'Is "2+2" $4 (or `more`)?' }, { input: 'Is "2*2" $4 (or `more`)?' }]),
  'unit.test.ts': "import { test } from 'vitest'\ntest('unit', () => {})",
  'a.eval.ts': `import { captureTrace, dataset, defineEval } from 'tracegate'
    import { expect, test } from 'vitest'
    const tools = [{ name: 'getWeather', run: () => 'sunny' }]
    defineEval('chat', {
      tools,
      tasks: [
        'What\\'s new?',
        { name: 'code', input: 'What is my code?' },
      ],
      variants: { short: {}, long: { prompt: 'Say more.' } },
      threshold: 0,
    })
    defineEval('sums', { tools, tasks: dataset('./rows.json'), assert({ trace, task }) {
      if (task.input.includes('+')) expect.soft(trace).toHaveCalledTool('getWeather')
    } })
    test('plain', async () => void (await captureTrace({ input: 'Hi' })))`,
  // As the VS Code extension finds and runs tests.
  'editor.js': `import { createVitest } from 'vitest/node'
    const vitest = await createVitest('test', { watch: false, reporters: [{}], includeTaskLocation: process.env.LOCATE === '1' })
    const files = await vitest.globTestSpecifications()
    const testsOf = (modules) => modules.flatMap(({ children }) => [...children.allTests()])
    const found = testsOf(await vitest.experimental_parseSpecifications(files))
    const lines = Object.fromEntries(found.map((test) => [test.fullName, test.location?.line]))
    const ran = testsOf((await vitest.runTestSpecifications(files)).testModules)
    const notes = Object.fromEntries(ran.map((test) => [test.fullName,
      test.annotations().map(({ attachment }) => Buffer.from(attachment.body, 'base64').toString())]))
    await vitest.close()
    console.log('RESULT' + JSON.stringify({ lines, notes }))`,
}
const script = () => 'Falcon says that your code is ZX81420977. <b>'
const FAILING = 'sums > Is "2+2" $4 (or `more`)?'

async function inEditor(project, LOCATE) {
  const { output } = await project.node('editor.js', { LOCATE })
  return JSON.parse(/RESULT(.*)/.exec(output)?.[1] ?? output)
}

test('an editor finds each task at its line, and gets its redacted timeline', async () => {
  const { project } = await recordedProject(FILES, script, 1)
  const { lines, notes } = await inEditor(project, '1')
  expect(lines).toMatchObject({
    "chat > short > What's new?": 7,
    'chat > long > code': 8,
    [FAILING]: 13,
    plain: 16,
    unit: 2,
  })
  for (const name of ['chat > short > code', FAILING, 'plain'])
    expect(notes[name][0]).toMatch(/reply +\[REDACTED\S* says .*&#60;b&#62;[\s\S]*Score \d+/)
  expect(notes['chat > short > code'][0]).toMatch(/\^{10}.*\n.*\[1\] hallucination/)
  expect(JSON.stringify(notes)).not.toContain('Falcon')

  expect((await project.run(['a.eval.ts:8'])).output).toMatch(/Tests +2 passed \| 5 skipped/)
  expect((await project.start(['list']).done).stdout).toContain(`a.eval.ts > ${FAILING}`)
})

test('elsewhere only a failure is annotated, with what the agent said and a command that runs it alone', async () => {
  const { project } = await recordedProject(FILES, script, 1)
  const { notes } = await inEditor(project, '0')
  expect(Object.keys(notes).filter((name) => notes[name].length)).toEqual([FAILING])
  expect(notes[FAILING][0]).toMatch(/reply +\[REDACTED/)

  const { output } = await project.run()
  expect(output).toMatch(/found none\n\n.*no tool was called.*\n.*said "\[REDACTED\S* says that your code/)
  const [, printed] = /npx vitest run (.* -t .*)/.exec(output)
  const args = execSync(`printf '%s\\n' ${printed}`, { encoding: 'utf8' }).trimEnd().split('\n')
  expect((await project.run(args)).output).toMatch(/Tests +1 failed \| 6 skipped/)
})
