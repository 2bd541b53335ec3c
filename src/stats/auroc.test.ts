import fc from 'fast-check'
import { expect, test } from 'vitest'
import { auroc } from './auroc.ts'
import { mean, wilson } from './basic.ts'

const sample = fc.array(fc.integer({ min: 0, max: 8 }), { minLength: 1 })

test('is the share of pairs in the right order, inside its interval', () => {
  fc.assert(
    fc.property(sample, sample, (highs, lows) => {
      const { value, low, high } = auroc(highs, lows)
      expect(value).toBeCloseTo(mean(highs.flatMap((a) => lows.map((b) => (Math.sign(a - b) + 1) / 2))))
      expect([0, low, value, high, 1].toSorted((a, b) => a - b)).toEqual([0, low, value, high, 1])
    }),
  )
})

test("one pair has Wilson's interval, and a large sample the usual one", () => {
  expect(auroc([1], [0]).low).toBeCloseTo(wilson(1, 1).low)
  const values = Array.from({ length: 1000 }, (_, index) => index)
  expect(auroc(values, values).high).toBeCloseTo(0.5 + 1.96 * Math.sqrt(2001 / 12e6), 3)
})
