import { describe, expect, test } from 'vitest'
import { contains, exact, jsonMatch, numeric } from '../../public/scorers.ts'

const scoreOf = (scorer, output, expected, input = '') => scorer.score({ trace: { input, output }, expected })

describe('exact', () => {
  test.for([
    ['Paris', 'Paris', 100],
    [' paris.\n', 'Paris', 100],
    ['**"Paris."**', 'Paris', 100],
    ['```text\nParis\n```', 'Paris', 100],
    ['cafe\u0301', 'Café', 100],
    ['It’s  here', "it's here", 100],
    ['42', 42, 100],
    ['0', 0, 100],
    ['False', false, 100],
    ['NYC', ['New York', 'NYC'], 100],
    ['NYC', '["New York", "NYC"]', 100],
    ['{"b":2,"a":1}', { a: 1, b: 2 }, 100],
    ['["a","b"]', ['a', 'b'], 100],
    ['[]', [], 100],
    ['["a"]', ['a', 'b'], 0],
    ['It is Paris', 'Paris', 0],
    ['Paris?', 'Paris', 0],
    ['-5', '5', 0],
    ['.5', '5', 0],
    ['C++', 'C', 0],
    ['', '.', 0],
    ['7', '007', 0],
  ])('%j against %j gives %d', ([output, expected, score]) => {
    expect(scoreOf(exact(), output, expected)).toBe(score)
  })

  test('can mind the case', () => {
    expect(scoreOf(exact({ caseSensitive: true }), 'paris', 'Paris')).toBe(0)
  })
})

describe('contains', () => {
  test.for([
    ['The capital is **PARIS**.', 'Paris', 100],
    ['New\nYork', 'new york', 100],
    ['I know.', 'no', 0],
    ['I know: no.', 'no', 100],
    ['That is incorrect', 'correct', 0],
    ['Order A-10012', 'A-1001', 0],
    ['Order A-1001.', '1001', 100],
    ['It is 42', 4, 0],
    ['It is 12.5', 12, 0],
    ['It is 1,200', 200, 0],
    ['It is -5', 5, 0],
    ['It is $12.00', '$12', 100],
    ['It weighs 12kg', 12, 100],
    ['首都是北京。', '北京', 100],
    ['Use a.b(c)', 'a.b(c)', 100],
    ['In NYC', ['New York', 'NYC'], 100],
    ['In Lyon', ['New York', 'NYC'], 0],
  ])('%j against %j gives %d', ([output, expected, score]) => {
    expect(scoreOf(contains(), output, expected)).toBe(score)
  })

  test('takes options', () => {
    expect(scoreOf(contains({ all: true }), 'a and b', ['a', 'b', 'c'])).toBe(66.66)
    expect(scoreOf(contains({ wholeWords: false }), 'refunded', 'refund')).toBe(100)
    expect(scoreOf(contains({ caseSensitive: true }), 'in paris', 'Paris')).toBe(0)
  })

  test.for([[[]], [['a', '']], [{ a: 1 }]])('refuses the expected %j', ([expected]) => {
    expect(() => scoreOf(contains(), 'a', expected)).toThrow('needs "expected" to be text')
  })
})

describe('numeric', () => {
  test.for([
    ['The total is $1,234.50.', 1234.5, 100],
    ['1234.5', '$1,234.50', 100],
    ['It is -$12', -12, 100],
    ['It is −5 °C', 5, 0],
    ['Between 5-7', -7, 0],
    ['12kg', '12 kg', 100],
    ['12 lb', '12 kg', 0],
    ['€12', '$12', 0],
    ['It is $12 for 4 items', '$12', 100],
    ['It is 12 for 3 boxes', 12, 100],
    ['3 x 4 = 12, and 12 - 9 = 3', 3, 100],
    ['The answer is 42. I checked 2 times.', 42, 100],
    ['42, for order A-1001', 42, 100],
    ['Perhaps 41, 42 or 43', 42, 0],
    ['About 1.1 million', 1_100_000, 100],
    ['1e-7', 1e-7, 100],
    ['3/4', '.75', 100],
    ['0.30000000000000004', 0.3, 100],
    ['1000000000001', 1e12, 0],
    ['0', 0, 100],
    ['No idea', 0, 0],
    ['5', '[4, 5]', 100],
  ])('%j against %j gives %d', ([output, expected, score]) => {
    expect(scoreOf(numeric(), output, expected, 'And 3 boxes?')).toBe(score)
  })

  test('takes options, and one number', () => {
    expect(scoreOf(numeric({ tolerance: 0.01 }), '3.15', 3.14)).toBe(100)
    expect(scoreOf(numeric({ tolerance: 0.01 }), '3.16', 3.14)).toBe(0)
    expect(scoreOf(numeric({ relativeTolerance: 0.01 }), '-101', -100)).toBe(100)
    expect(['first', 'last', 'any'].map((pick) => scoreOf(numeric({ pick }), '1 or 2', 1))).toEqual([
      100, 0, 100,
    ])
    expect(scoreOf(numeric({ decimal: ',' }), '1.234,5 €', 1234.5)).toBe(100)
    for (const expected of ['Paris', '1 or 2'])
      expect(() => scoreOf(numeric(), '1', expected)).toThrow('one number')
  })
})

describe('jsonMatch', () => {
  test.for([
    ['{"b":[1,2],"a":null}', { a: null, b: [1, 2] }, 100],
    ['Here:\n```json\n{"a":"}"}\n```\nSee [1].', '{"a":"}"}', 100],
    ['For {name}, it is {"a":1} [2]', { a: 1 }, 100],
    ['First {"a":1}, no: {"a":2}', { a: 1 }, 0],
    ['{"a":1,"b":3}', { a: 1, b: 2 }, 50],
    ['{"a":1,"c":3}', { a: 1 }, 50],
    ['{"a":1}', { a: 1, b: { c: 1, d: 2, e: 3 } }, 25],
    ['{"a":"1"}', { a: 1 }, 0],
    ['{}', { a: null }, 0],
    ['{}', {}, 100],
    ['[]', {}, 0],
    ['[1,2,3,4]', [1, 2], 50],
    ['{"broken": {"a":1}', { a: 1 }, 0],
    ['No.', { a: 1 }, 0],
  ])('%j against %j gives %d', ([output, expected, score]) => {
    expect(scoreOf(jsonMatch(), output, expected)).toBe(score)
  })

  test('may ignore extra keys, and refuses prose', () => {
    expect(scoreOf(jsonMatch({ extraKeys: 'ignore' }), '{"a":1,"c":3}', { a: 1 })).toBe(100)
    expect(() => scoreOf(jsonMatch(), '{}', '{a: 1}')).toThrow('valid JSON')
  })
})

test.for([exact, contains, numeric, jsonMatch])(
  '%o refuses a missing expected, and wrong options',
  (make) => {
    for (const expected of [undefined, null, '', ' '])
      expect(() => scoreOf(make(), '', expected)).toThrow('this task has none')
    expect(() => make({ treshold: 1 })).toThrow('Did you mean "threshold"?')
    expect(() => make({ threshold: 0.8 })).toThrow('Write 80.')
  },
)
