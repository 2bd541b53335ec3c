import { mkdirSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { aiGateway } from '../src/providers/ai-gateway/index.ts'
import { bedrock } from '../src/providers/bedrock/index.ts'
import { gemini } from '../src/providers/gemini/index.ts'
import { vertex } from '../src/providers/vertex/index.ts'
import { temporaryFolder } from './helpers/in-process.ts'
import { config, createProject } from './helpers/project.ts'
import { listenAsProviders } from './helpers/provider-server.js'

const NO_METADATA = { METADATA_SERVER_DETECTION: 'none', AWS_EC2_METADATA_DISABLED: 'true' }
const [ADC, BEARER, ACCESS_KEY] = [
  'GOOGLE_APPLICATION_CREDENTIALS',
  'AWS_BEARER_TOKEN_BEDROCK',
  'AWS_ACCESS_KEY_ID',
]
const GATEWAY_KEY = 'AI_GATEWAY_API_KEY'
const CREDENTIALS = [ADC, BEARER, ACCESS_KEY, GATEWAY_KEY, 'GEMINI_API_KEY']

test.for([
  // What the user has, then the placeholders of a run that may record, and of one that only replays.
  ['no Gemini key', gemini, {}, ['GEMINI_API_KEY'], ['GEMINI_API_KEY']],
  ['a Gemini key under another name', gemini, { GOOGLE_API_KEY: 'key' }, [], []],
  ['no Google credentials', vertex, {}, [ADC], [ADC]],
  ['a Google key file', vertex, { [ADC]: 'key.json' }, [], []],
  ['a gcloud login', vertex, { file: '.config/gcloud/application_default_credentials.json' }, [], []],
  ['a Vertex key', vertex, { GOOGLE_VERTEX_API_KEY: 'key' }, [], [ADC]],
  ['Cloud Run', vertex, { K_SERVICE: 'app', METADATA_SERVER_DETECTION: '' }, [], [ADC]],
  ['no AWS credentials', bedrock, {}, [ACCESS_KEY], [BEARER, ACCESS_KEY]],
  ['an AWS profile', bedrock, { file: '.aws/config' }, [], [BEARER]],
  ['a web identity', bedrock, { AWS_WEB_IDENTITY_TOKEN_FILE: 'token' }, [], [BEARER]],
  ['a Bedrock key', bedrock, { [BEARER]: 'key' }, [], []],
  ['no Vercel credentials', aiGateway, {}, [GATEWAY_KEY], [GATEWAY_KEY]],
  ['an OIDC token', aiGateway, { VERCEL_OIDC_TOKEN: 'token' }, [], [GATEWAY_KEY]],
])('placeholders with %s', ([, provider, { file, ...variables }, ...expected]) => {
  const HOME = temporaryFolder()
  if (file) {
    mkdirSync(dirname(join(HOME, file)), { recursive: true })
    writeFileSync(join(HOME, file), '')
  }
  const placeholders = [false, true].map((onlyReplays) =>
    provider.placeholders({ HOME, ...NO_METADATA, ...variables }, onlyReplays),
  )
  expect(placeholders.map((env) => CREDENTIALS.filter((name) => name in env))).toEqual(expected)
})

test('a placeholder never replaces a project or a region', () => {
  const env = {
    HOME: temporaryFolder(),
    ...NO_METADATA,
    AWS_REGION: 'eu-west-1',
    GOOGLE_CLOUD_PROJECT: 'own',
  }
  expect({ ...env, ...bedrock.placeholders(env, true), ...vertex.placeholders(env, true) }).toMatchObject(env)
})

test("a provider's key is read from .env and hidden, and cloud credentials there are left to the eval", async () => {
  const server = await listenAsProviders()
  onTestFinished(server.close)
  const project = createProject({
    'vitest.config.ts': config('{}'),
    '.env': 'GEMINI_API_KEY=secret-gemini-key\nAWS_ACCESS_KEY_ID=secret-aws-id',
    'keys.eval.ts': `import { defineEval } from 'tracegate'
      import { expect } from 'vitest'
      const post = (path, body) => fetch('${server.url}' + path, { method: 'POST', body: JSON.stringify(body) })
      defineEval('keys', {
        tasks: ['Go'],
        async agent() {
          const text = 'Rome. The key is ' + process.env.GEMINI_API_KEY
          await post('/v1/models/gemini-2.5-flash:generateContent', { contents: { parts: { text } } })
          await post('/model/amazon.nova-pro-v1:0/converse', { messages: [{ role: 'user', content: [{ text: 'Rome' }] }] })
        },
        assert: () => expect(process.env.AWS_ACCESS_KEY_ID).toBeOneOf([undefined, process.env.AWS_BEARER_TOKEN_BEDROCK]),
      })`,
  })
  const env = { HOME: project.root, ...NO_METADATA }
  // Only the second run has snapshots, from which placeholders follow.
  for (const _ of ['records', 'replays'])
    expect((await project.run([], env)).output).toMatch(/Tests +1 passed/)
  expect(server.requests).toMatchObject([
    { body: { contents: { parts: { text: 'Rome. The key is secret-gemini-key' } } } },
    {},
  ])
  expect(JSON.stringify(project.snapshots())).not.toContain('secret-gemini-key')
})
