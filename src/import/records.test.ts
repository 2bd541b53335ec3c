import fc from 'fast-check'
import { expect, test } from 'vitest'
import { imported } from '../../test/helpers/runs.ts'

const chat = (text) => ({ messages: [{ role: 'user', content: text }] })
const line = JSON.stringify(chat('你好'))
const pretty = JSON.stringify(chat('你好'), null, 2)

test.each([
  ['lines', `${line}\n${line}\n`],
  ['a byte order mark, CRLF and blank lines', `\ufeff${line}\r\n\r\n  \r\n${line}`],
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
  [`${line}\n{"a":1}`, 'log.jsonl:2 is in no trace format'],
  ['{"messages":[{"role":"human"}]}', 'log.jsonl:1: message 1 needs a "role"'],
  [Buffer.from('{"a":"caf\xe9"}', 'latin1'), 'log.jsonl:1 is not UTF-8'],
  [`${'['.repeat(5000)}${']'.repeat(5000)}`, 'nested more than 200'],
  ['\n \n', 'log.jsonl holds no trace'],
  ['[]', 'log.jsonl holds no trace'],
])('names what is wrong, and where (%#)', async (content, message) => {
  await expect(imported(content)).rejects.toThrow(message)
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
