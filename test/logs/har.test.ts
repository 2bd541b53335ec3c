import { brotliCompressSync, gzipSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { createProject } from '../helpers/project.ts'
import { captured, countsOf, gistOf, hasShared, read, readShared, recordsOf, samplesLike } from './calls.ts'
import { TASK } from './make/calls/run.js'

const [FIRST, SECOND] = recordsOf('openai.har')[0].log.entries
const har = (...entries) => [
  {
    log: {
      entries: entries.map((entry, index) => ({
        ...entry,
        time: 5,
        startedDateTime: new Date(1.7e12 + index * 10),
      })),
    },
  },
]
const changed = (entry, side, fields) => ({ ...entry, [side]: { ...entry[side], ...fields } })
const asking = (entry, task) =>
  changed(entry, 'request', { postData: { text: entry.request.postData.text.replace(TASK, task) } })
const packed = (entry, compression, pack) =>
  changed(entry, 'response', {
    headers: [{ name: 'Content-Encoding', value: compression }],
    content: { encoding: 'base64', text: pack(Buffer.from(entry.response.content.text, 'base64')) },
  })
const inPieces = (bytes) =>
  JSON.stringify([bytes.subarray(0, 10), bytes.subarray(10)].map((piece) => piece.toString('base64')))
const other = (method, url, body) => ({
  request: { method, url, postData: { text: JSON.stringify(body) } },
  response: { status: 200 },
})

test.each(samplesLike(/\.har$/))('%s is the run that capturing gives', async (name) => {
  expect((await read(recordsOf(name))).map(gistOf)).toEqual([await captured()])
})

test.skipIf(!hasShared)("reads Polly.js's recording", async () => {
  expect(countsOf(await readShared('formats/polly-openai-tool.har'))).toEqual([[1, 1, 82]])
})

test.each([
  [
    'packed bodies',
    packed(FIRST, 'gzip', (bytes) => inPieces(gzipSync(bytes))),
    packed(SECOND, 'br', (bytes) => brotliCompressSync(bytes).toString('base64')),
  ],
  [
    'bodies that were unpacked',
    ...[FIRST, SECOND].map((entry) => packed(entry, 'gzip', (bytes) => bytes.toString('base64'))),
  ],
  [
    'requests that were sent again',
    ...[FIRST, SECOND].flatMap((entry) => [changed(entry, 'response', { status: 429 }), entry]),
  ],
  [
    'other requests',
    other('OPTIONS', FIRST.request.url),
    FIRST,
    other('POST', 'https://mail.example/v3/messages', { to: 'ann' }),
    other('POST', 'https://api.example/v1/embeddings', { model: 'small', input: 'kettle' }),
    SECOND,
  ],
])('it is the same run with %s', async (_, ...entries) => {
  expect((await read(har(...entries))).map(gistOf)).toEqual([await captured()])
})

test('each run in a file is a trace, though they repeat or overlap', async () => {
  const runs = await read(
    har(FIRST, SECOND, FIRST, asking(FIRST, 'And mine?'), SECOND, asking(SECOND, 'And mine?')),
  )
  expect(runs.map(({ id, input, steps }) => [id, input, steps.length])).toEqual([
    ['log:1[0]', TASK, 2],
    ['log:1[1]', TASK, 2],
    ['log:1[2]', 'And mine?', 2],
  ])
})

test.each([
  ['no request body', changed(SECOND, 'request', { postData: undefined }), 'has no body'],
  ['no response body', changed(SECOND, 'response', { content: { size: 300 } }), 'has no reply'],
  [
    'a stream that broke off',
    changed(SECOND, 'response', { content: { text: 'data: {"choices":[]}\n\n' } }),
    'is incomplete',
  ],
  ['an unknown API', changed(SECOND, 'request', { url: 'https://acme.example/ask' }), 'does not know'],
])('%s is noted as unread', async (_, entry, what) => {
  const [run] = await read(har(FIRST, entry))
  expect(run.unread).toMatchObject([{ what: expect.stringContaining(what) }])
})

test('a file with no model call is refused', async () => {
  await expect(read(har(other('GET', 'https://shop.example/')))).rejects.toThrow(
    "no request to a model's API",
  )
})

test('no credential is shown, even where a message repeats it', async () => {
  const secrets = ['sk-test-openai-0123456789', 'query-key-0123456789', 'cookie-0123456789']
  const entries = [FIRST, SECOND].map((entry) =>
    changed(asking(entry, `Try ${secrets.join(' or ')}`), 'request', {
      url: `${entry.request.url}?key=${secrets[1]}`,
      cookies: [{ name: 'session', value: secrets[2] }],
    }),
  )
  const project = createProject({ 'logs/run.har': JSON.stringify(har(...entries)[0], null, 2) })
  const { output } = await project.cli(['show', 'logs'])
  expect(output).toContain('get_order')
  expect(output + JSON.stringify(await read(har(...entries)))).not.toContain('0123456789')
})
