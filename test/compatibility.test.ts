import { cpSync, readFileSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { startModel } from './helpers/model-server.ts'
import { createProject, REPO } from './helpers/project.ts'

const FORMAT_1 = `${REPO}/test/format-1`

const FORBID_SDKS = {
  'hooks.js': `export function resolve(name, context, next) {
    if (/^(@anthropic-ai|openai|@pydantic|birpc|async-mutex|fast-string)/.test(name)) throw new Error('Replay loaded ' + name)
    return next(name, context)
  }`,
  'register.js': `import { register } from 'node:module'
    // Only in workers: the main process keeps the budget.
    if (process.send) register('./hooks.js', import.meta.url)`,
}
const withoutSdks = (project) => ({ NODE_OPTIONS: `--import ${project.path('register.js')}` })

/** A copy of a recorded suite, a server that counts its requests, and environments with and without keys. */
async function openSuite(folder, script) {
  const model = await startModel(script)
  const project = createProject(FORBID_SDKS)
  cpSync(`${FORMAT_1}/${folder}`, project.root, { recursive: true })
  const local = { ...model.env, TRACEGATE_MODEL: 'named-in-env' }
  const { ANTHROPIC_API_KEY, OPENAI_API_KEY, ...keyless } = local
  return { model, project, local, ci: { ...keyless, CI: 'true' } }
}

function expectPassed({ code, output }, count) {
  expect(output).toMatch(new RegExp(`Tests +${count} passed \\(${count}\\)`))
  expect(code, output).toBe(0)
}

test('snapshots in format 1 replay, with no model SDK loaded', async () => {
  const project = createProject(FORBID_SDKS)
  for (const name of ['agents.eval.js', '__traces__'])
    cpSync(`${FORMAT_1}/${name}`, project.path(name), { recursive: true })
  expectPassed(await project.run([], { CI: 'true', ...withoutSdks(project) }), 2)
})

test('snapshots in format 2 replay, and -u leaves them as they are', async () => {
  const project = createProject()
  cpSync(`${REPO}/test/format-2`, project.root, { recursive: true })
  const before = project.snapshots()
  expectPassed(await project.run([], { CI: 'true' }), 2)
  expectPassed(await project.run(['-u']), 2)
  expect(project.snapshots()).toEqual(before)
})

describe('a suite that uses every option of 0.1.0', () => {
  const TESTS = 87
  const open = () => openSuite('every-option', () => 'No request should come.')

  test('replays in CI with no key, and changes no file', async () => {
    const { model, project, ci } = await open()
    const before = project.files()
    const result = await project.run([], ci)
    expectPassed(result, TESTS)
    expect(result.output).toContain('This run spent nothing')
    expect(result.output).not.toMatch(/obsolete/i)
    expect(model.requests).toHaveLength(0)
    expect(project.files()).toEqual(before)
  })

  test('calls no model under -u, and replays afterwards', async () => {
    const { model, project, local, ci } = await open()
    const names = Object.keys(project.snapshots())
    expectPassed(await project.run(['-u'], { ...local, CRM_TOKEN: 'crm-secret-0123456789' }), TESTS)
    expect(Object.keys(project.snapshots())).toEqual(names)
    for (const text of Object.values(project.snapshots()))
      expect(text.split('\n')[0]).toContain('"version":2')
    expect(JSON.stringify(project.snapshots())).not.toMatch(/crm-secret|open sesame|@example|sk-test/)
    expectPassed(await project.run([], ci), TESTS)
    expect(model.requests).toHaveLength(0)
  })

  test('replays the built-in loop with no SDK loaded', async () => {
    const { project, ci } = await open()
    const files = ['analysis', 'models', 'tasks', 'tools'].map((name) => `${name}.eval.js`)
    expectPassed(await project.run(files, { ...ci, ...withoutSdks(project) }), 39)
  })
})

describe('requests that 0.1.0 let through', () => {
  const embedding = {
    data: [{ index: 0, embedding: [0.5, 0.25] }],
    usage: { prompt_tokens: 2, total_tokens: 2 },
  }
  const open = () =>
    openSuite('unrecorded', ({ path, body, step }) => {
      if (path.endsWith('/embeddings'))
        return {
          raw: (response) =>
            response.setHeader('content-type', 'application/json').end(JSON.stringify(embedding)),
        }
      return body.tools && step === 1 ? { calls: [['search', {}]] } : 'Hi.'
    })
  const sent = (model) =>
    model.requests
      .splice(0)
      .map(({ input, body }) => input ?? `embed ${body.input}`)
      .sort()
  const UNRECORDED = ['Hello again', 'embed Hello', 'embed kettles']

  test('make the snapshot stale, and -u pays for them alone', async () => {
    const { model, project, local, ci } = await open()
    expect((await project.run([], ci)).output).toMatch(/Tests +2 failed/)
    expect(sent(model)).toEqual([])
    expectPassed(await project.run(['-u'], local), 2)
    expect(sent(model)).toEqual(UNRECORDED)
    expectPassed(await project.run([], ci), 2)
    expect(sent(model)).toEqual([])
  })
})

/** The names that an entry exports, types included. */
function exportsOf(entry) {
  const source = readFileSync(`${REPO}/src/public/${entry}.ts`, 'utf8')
  const own = [...source.matchAll(/export (?:type )?\{([^}]+)\}/g)].flatMap(([, list]) =>
    list.match(/\w+(?=\s*(?:,|$))/g),
  )
  return [
    ...own,
    ...[...source.matchAll(/export \* from '\.\/(\w+)\.ts'/g)].flatMap(([, other]) => exportsOf(other)),
  ].sort()
}

// Programs are written against these names. One may be added to the list, and none may ever leave it.
test.for(['index', 'core', 'plugin', 'scorers'])('the public names of %s', (entry) => {
  expect(exportsOf(entry)).toEqual(JSON.parse(readFileSync(`${REPO}/test/public-names.json`, 'utf8'))[entry])
})
