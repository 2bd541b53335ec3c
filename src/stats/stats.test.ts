import { expect, test } from 'vitest'
import { passAll, passAny, wilson } from './basic.ts'
import { comparePaired, comparePasses, meanInterval } from './compare.ts'

const near = (value) => expect.closeTo(value, 3)

test('pass^k and pass@k are the hypergeometric chances', () => {
  expect([passAll(6, 8, 3), passAny(2, 8, 3), passAll(2, 8, 3), passAny(6, 8, 3)]).toEqual([
    near(20 / 56),
    near(36 / 56),
    0,
    1,
  ])
})

test('the Wilson interval', () => {
  expect(wilson(10, 10)).toEqual({ low: near(0.7225), high: near(1) })
  expect(wilson(6, 8)).toEqual({ low: near(0.4093), high: near(0.9285) })
})

// The expected values below are SciPy's.

test('the interval of a mean', () => {
  expect(meanInterval([2, 4, 6, 8])).toEqual({ low: near(0.8915), high: near(9.1085) })
  expect(meanInterval([2])).toBeUndefined()
})

test('with one run a side, it is the paired t-test', () => {
  const pairs = [3, -1, 4, 6, 2, 5, 0, 1].map((gain, task) => ({
    before: [task * 10],
    after: [task * 10 + gain],
  }))
  expect(comparePaired(pairs)).toMatchObject({
    change: 2.5,
    pBetter: near(0.0117),
    interval: { low: near(0.4522), high: near(4.5478) },
  })
})

test('with one task, it is the two-sample t-test', () => {
  const comparison = comparePaired([{ before: [60, 72, 55, 66, 61], after: [70, 68, 81, 74, 69] }])
  expect(comparison.pBetter).toEqual(near(0.0167))
})

test('a few runs that happen to agree prove nothing', () => {
  const drops = (tasks) => comparePaired(Array(tasks).fill({ before: [100], after: [70] })).pWorse
  expect([drops(1), drops(3), drops(6)]).toEqual([1, near(1 / 8), near(1 / 64)])
})

test("with one task, passes get Fisher's exact test", () => {
  const runs = (passes) => Array.from({ length: 10 }, (_, index) => Number(index < passes))
  expect(comparePasses([{ before: runs(2), after: runs(8) }])).toEqual({
    pBetter: near(0.0115),
    pWorse: near(0.9995),
  })
})
