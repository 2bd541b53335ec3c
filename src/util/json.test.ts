import fc from 'fast-check'
import { expect, test } from 'vitest'
import { faultyLineOf, objectOrText, parseJson, tryParseJson } from './json.ts'

const roundsIntegers = (json: string) => typeof objectOrText(`[${json}]`) === 'string'

test.for([
  ['{"id":7300000000000000123}', true],
  ['[1, -9007199254740993]', true],
  ['9223372036854775808', true],
  [`1${'0'.repeat(400)}`, true],
  [String.raw`{"path":"C:\\","id":7300000000000000123}`, true],
  ['{"id":9007199254740992}', false],
  ['{"id":7300000000000000000}', false],
  ['{"id":1000000000000000000000}', false],
  ['{"id":"7300000000000000123"}', false],
  [String.raw`{"arguments":"{\"id\":7300000000000000123}"}`, false],
  ['[0.73000000000000001234, 7300000000000000123.5, 7300000000000000123e-3]', false],
] as const)('whether parsing %s rounds an integer: %s', ([text, rounds]) => {
  expect(roundsIntegers(text)).toBe(rounds)
})

test('nothing that JSON.stringify wrote counts as rounded', () => {
  const large = fc.bigInt(-(10n ** 22n), 10n ** 22n).map(Number)
  fc.assert(fc.property(fc.jsonValue(), large, (...values) => !roundsIntegers(JSON.stringify(values))))
})

test('a long integer is read as its digits, and everything else as JSON.parse reads it', () => {
  expect(
    parseJson(
      '{"id":7300000000000000123,"all":[-7300000000000000123,7300000000000000000,"a 7300000000000000123"]}',
    ),
  ).toEqual({
    id: '7300000000000000123',
    all: ['-7300000000000000123', 7.3e18, 'a 7300000000000000123'],
  })
  expect(tryParseJson('{7300000000000000123:1}')).toBeUndefined()
  fc.assert(
    fc.property(
      fc.bigInt(-(10n ** 21n) + 1n, 10n ** 21n - 1n),
      (integer) => `${parseJson(`${integer}`)}` === `${integer}`,
    ),
  )
})

test('beside a long integer, a repeated key and __proto__ are read as JSON.parse reads them', () => {
  const parsed = parseJson('{"a":1,"a":2,"__proto__":{"b":3},"id":7300000000000000123}')
  expect(JSON.stringify(parsed)).toBe('{"a":2,"__proto__":{"b":3},"id":"7300000000000000123"}')
})

test.for([
  ['[\n1,\nnope,\n2\n]', 2],
  ['{\n"a": 1,\n"a": 2\n"b": 3\n}', 3],
  ['[\n"open\n]', 1],
  ['[\n1,\n\n\n', 1],
  ['{}\n{}', 1],
] as const)('the faulty line of %j is at index %i', ([text, index]) => {
  expect(faultyLineOf(text)).toBe(index)
})
