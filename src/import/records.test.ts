import { gzipSync } from 'node:zlib'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { imported } from '../../test/helpers/runs.ts'

const chat = (text) => ({ messages: [{ role: 'user', content: text }] })
const line = JSON.stringify(chat('你好'))
const pretty = JSON.stringify(chat('你好'), null, 2)

test.each([
  ['lines', `${line}\n${line}\n`],
  ['a byte order mark, CRLF and blank lines', `\ufeff${line}\r\n\r\n  \r\n${line}`],
  ['CR line ends', `${line}\r${line}\r`],
  ['indented documents with CR', `${pretty}\n${pretty}`.replaceAll('\n', '\r')],
  ['indented documents', `${pretty}\n${pretty}`.replaceAll('\n', '\r\n')],
  ['an array', `[\n${pretty},\n${pretty}\n]`],
  ['UTF-16', Buffer.from(`\ufeff${line}\r\n${line}`, 'utf16le')],
])('reads %s, in chunks of any size', async (_, content) => {
  for (const size of [2, 7, 4096])
    expect((await imported(content, size)).map(({ input }) => input)).toEqual(['你好', '你好'])
})

test.each([
  [`${line}\n\n{"messages": [\n${line}`, 'log.jsonl:3 is not valid JSON'],
  [`{"messages": [\n${line}\n${line}`, 'log.jsonl:1 is not valid JSON'],
  [pretty.replace('"user",', '"user"'), 'log.jsonl:5 is not valid JSON'],
  [pretty.replace('"user"', 'user'), 'log.jsonl:4 is not valid JSON'],
  [`${line}\r\n${line}\r{oops}\r\n`, 'log.jsonl:3 is not valid JSON. Fix'],
  [`[\n${pretty},\n${pretty.replace('"user"', 'user')}\n]`, 'log.jsonl:13 is not valid JSON'],
  [`${line}\n${line.slice(0, 20)}`, 'log.jsonl:2 is not valid JSON: the file ends'],
  [Buffer.from(`${line}\n${line}`).subarray(0, -5), 'log.jsonl:2 is not valid JSON: the file ends'],
  [`${line}\n\0\0\0${line}\n`, 'log.jsonl:2 is damaged: it has NUL bytes'],
  [gzipSync(line), 'log.jsonl:1 is not UTF-8 text. Unpack the file'],
  [`${line}\n{"a":1}`, 'log.jsonl:2 is not in a known trace format'],
  ['{"messages":[{"role":"human"}]}', 'log.jsonl:1: message 1 needs a "role"'],
  [Buffer.from('{"a":"caf\xe9"}', 'latin1'), 'log.jsonl:1 is not UTF-8'],
  [`${'['.repeat(5000)}${']'.repeat(5000)}`, 'nested more than 200'],
  ['\n \n', 'log.jsonl holds no trace'],
  ['[]', 'log.jsonl holds no trace'],
])('names what is wrong, and where (%#)', async (content, message) => {
  for (const size of [21, 4096]) await expect(imported(content, size)).rejects.toThrow(message)
})

test('a line separator inside a string ends no line', async () => {
  expect(await imported([chat('a\u2028b')])).toMatchObject([{ input: 'a\u2028b' }])
})

test("any bytes give traces or tracegate's own error", async () => {
  const isHandled = (content) =>
    imported(content).then(
      () => true,
      (error) => error.name === 'TracegateError',
    )
  const content = fc.oneof(
    fc.uint8Array(),
    fc.json(),
    fc.nat(pretty.length).map((end) => pretty.slice(0, end)),
  )
  await fc.assert(fc.asyncProperty(content, isHandled), { seed: 1, numRuns: 500 })
})
