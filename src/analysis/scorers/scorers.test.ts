import { describe, expect, test } from 'vitest'
import { contains, exact } from '../../public/scorers.ts'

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

test.for([exact, contains])('%o refuses a missing expected, and wrong options', (make) => {
  for (const expected of [undefined, null, '', ' '])
    expect(() => scoreOf(make(), '', expected)).toThrow('this task has none')
  expect(() => make({ treshold: 1 })).toThrow('Did you mean "threshold"?')
  expect(() => make({ threshold: 0.8 })).toThrow('Write 80.')
})
