import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { expect, test, vi } from 'vitest'
import { readEnvFiles } from '../src/providers/env-files.ts'
import { resolveModel } from '../src/providers/model.ts'
import { snapshotted, temporaryFolder } from './helpers/in-process.ts'
import { httpError, startModel } from './helpers/model-server.ts'
import { createProject, REPO } from './helpers/project.ts'
import { isJudge, verdict } from './helpers/scripted-judge.js'

const HEADERS = {
  ANTHROPIC_CUSTOM_HEADERS: 'X-Gateway: for-home',
  OPENAI_CUSTOM_HEADERS: 'X-Gateway: for-home',
  OPENAI_ORG_ID: 'org-for-home',
  OPENAI_PROJECT_ID: 'project-for-home',
}
const STUBBED = { NODE_OPTIONS: `--import ${pathToFileURL(join(REPO, 'test/helpers/stub-hosts.js'))}` }
const script = (request) => (isJudge(request) ? verdict(100) : 'Paris')
const headersAt = ({ requests }) => requests.map(({ headers }) => JSON.stringify(headers))

test("the environment's credentials reach its own base URL and no other", async () => {
  const [home, other] = [await startModel(script), await startModel(script)]
  const project = createProject({
    // Node's own parser would lose each of these lines.
    '.env': `HOME_URL=${home.url}\r  \rANTHROPIC_BASE_URL=\${HOME_URL}\r \nOPENAI_BASE_URL=$HOME_URL/v1`,
    'a.eval.ts': `
      import { defineEval } from 'tracegate'
      for (const [name, url] of [['home', '${home.url}'], ['other', '${other.url}']])
        for (const api of ['anthropic', 'openai'])
          defineEval(name + api, {
            model: { id: 'scripted', api, baseURL: url + (api === 'openai' ? '/v1' : '') },
            judge: true,
            threshold: 1,
            tasks: [{ input: 'France?', user: { goal: 'Ask again', maxTurns: 1 } }],
          })`,
  })
  const env = { ...HEADERS, ANTHROPIC_API_KEY: 'key-for-home', OPENAI_API_KEY: 'key-for-home' }
  const { code, output } = await project.run([], env)
  expect(code, output).toBe(0)
  const [snapshot] = Object.keys(project.snapshots())
  await project.cli(['analyze', snapshot, '--judge', '--model', 'new', '--base-url', other.url], env)

  expect([home.requests.length, other.requests.length]).toEqual([8, 9])
  for (const headers of headersAt(home)) expect(headers).toMatch(/Bearer key-for-home.*x-gateway/)
  for (const headers of headersAt(other)) expect(headers).not.toContain('for-home')
})

test.for([
  ['anthropic', undefined, true],
  ['anthropic', 'https://API.anthropic.com:443/v1', true],
  ['openai', 'https://eu.api.openai.com/v1', true],
  ['openai', 'https://gateway.example/other', true],
  ['anthropic', 'https://gateway.example/v1', false],
  ['openai', 'https://gateway.example:8443/v1', false],
  ['openai', 'https://api.anthropic.com/v1', false],
  ['anthropic', 'http://api.anthropic.com', false],
  ['anthropic', 'https://api.anthropic.com.example', false],
  ['anthropic', 'https://api.anthropic.com@other.example', false],
])('on the %s API, %s gets the key: %s', ([api, baseURL, isSent]) => {
  const env = {
    ANTHROPIC_AUTH_TOKEN: 'key',
    OPENAI_API_KEY: 'key',
    OPENAI_BASE_URL: 'https://gateway.example/v1',
  }
  expect(resolveModel({ id: 'a', api, baseURL }, env).apiKey).toBe(isSent ? 'key' : undefined)
})

test("Gemini's key goes to Gemini's endpoint alone", async () => {
  vi.stubEnv('OPENAI_API_KEY', 'key-for-home')
  const send = vi.spyOn(globalThis, 'fetch').mockRejectedValue(new Error('Not sent'))
  const record = (host) =>
    snapshotted().record({
      model: { id: 'a', api: 'openai', baseURL: `https://${host}/v1beta/openai`, maxRetries: 0 },
    })
  await expect(record('generativelanguage.googleapis.com')).rejects.toThrow('Set GEMINI_API_KEY')

  vi.stubEnv('GOOGLE_API_KEY', 'key-for-gemini')
  await expect(record('generativelanguage.googleapis.com.example')).rejects.toThrow('needs a key')
  await expect(record('generativelanguage.googleapis.com')).rejects.toThrow('Not sent')
  const keys = send.mock.calls.map(([, { headers }]) => new Headers(headers).get('authorization'))
  expect(keys).toEqual(['Bearer key-for-gemini'])

  send.mockResolvedValue(new Response('{}', { status: 401 }))
  await expect(record('generativelanguage.googleapis.com')).rejects.toThrow(
    /refused the key.*GEMINI_API_KEY/s,
  )
})

test('an endpoint that needs a key of its own says how to give one', async () => {
  vi.stubEnv('ANTHROPIC_API_KEY', 'key-for-home')
  const advice = /needs a key.*Give the model an "apiKey".*or set ANTHROPIC_BASE_URL/
  const local = await startModel(() => httpError(401, 'No key'))
  await expect(snapshotted().record({ model: local.options })).rejects.toThrow(advice)

  const send = vi.spyOn(globalThis, 'fetch').mockRejectedValue(new Error('Not sent'))
  const model = { id: 'a', baseURL: 'https://other.example', maxRetries: 0 }
  await expect(snapshotted().record({ model })).rejects.toThrow(advice)
  expect(send).not.toHaveBeenCalled()
})

test.for([
  ['A=1\n  \nB=2', '2'],
  ['A=1\r\t\rB=2\r', '2'],
  ['  # note\n  export B = "2" # note', '2'],
  ['not a variable\nB=2', '2'],
  [`B=\${LATER}/v1\nLATER=2`, '2/v1'],
  [`B=\${FROM_SHELL}-\${UNSET:-3}\nFROM_SHELL=1`, '2-3'],
  ['A=$A:1\nB=2$A', '2:1'],
  ['B=a\\$b', 'a$b'],
  ['B=$(echo 2)', '$(echo 2)'],
  [Buffer.from('# café\nB=2', 'latin1'), '2'],
])('.env with %j gives %j', ([text, value]) => {
  vi.stubEnv('FROM_SHELL', '2')
  // A file's value is returned even where the environment has another, since it is a secret all the same.
  vi.stubEnv('B', 'from the shell')
  const folder = temporaryFolder()
  writeFileSync(join(folder, '.env'), text)
  expect(readEnvFiles(folder).B).toBe(value)
  expect(process.env.LATER).toBeUndefined()
})

test('autoevals calls OpenAI unless the user names another endpoint', async () => {
  const model = await startModel(() => 'Paris')
  const project = createProject({
    'a.eval.ts': `
      import { Factuality } from 'autoevals'
      import { defineEval } from 'tracegate'
      import { autoeval } from 'tracegate/scorers'
      import { expect } from 'vitest'
      const same = { input: 'France?', output: 'Paris', expected: 'Paris' }
      defineEval('capitals', {
        tasks: [{ input: 'France?', expected: 'Paris' }],
        scorers: [
          Factuality,
          autoeval(Factuality.partial({ temperature: 0.5 }), { name: 'partial', threshold: 100 }),
          { name: 'wrapped', score: () => Promise.resolve().then(() => Factuality(same)) },
          autoeval(Factuality.partial({ openAiBaseUrl: 'https://named.example/v1' }), { name: 'named' }),
        ],
        async assert() {
          const scoring = Factuality(same)
          expect(process.env.OPENAI_BASE_URL).toBeUndefined()
          await scoring
        },
      })`,
    'core.js': `
      import { Factuality } from 'autoevals'
      import { captureTrace } from 'tracegate/core'
      await captureTrace({ model: 'scripted', input: 'France?', expected: 'Paris', scorers: [Factuality] })`,
  })
  const env = { ...STUBBED, ANTHROPIC_BASE_URL: model.url, OPENAI_API_KEY: 'sk-mine-0123456789' }
  for (const { code, output } of [
    await project.run([], env),
    await project.run([], { ...STUBBED, CI: 'true' }),
    await project.node('core.js', env),
  ])
    expect(code, output).toBe(0)
  const hosts = project.read('sent.txt').match(/(?<=https:..)[^/]+/g)
  expect(hosts.sort()).toEqual([...Array(5).fill('api.openai.com'), 'named.example'])
})
