import { expect, test } from 'vitest'
import { simulateConfirm } from '../../test/helpers/simulate-confirm.js'
import { verdictOn } from './verdict.ts'

const simulated = (before, after) => simulateConfirm(verdictOn, before, after, { count: 2000, seed: 7 })

test('an unchanged task that passes 70% of the time is flaky, and seldom a regression', () => {
  const { flaky, regression, runs } = simulated(0.7, 0.7)
  expect(flaky).toBeGreaterThanOrEqual(0.8)
  expect(regression).toBeLessThanOrEqual(0.025)
  expect(runs).toBeLessThanOrEqual(24)
})

test('a fall from 95% to 40% is seldom tolerated', () => {
  const { flaky, regression } = simulated(0.95, 0.4)
  expect(flaky).toBeLessThanOrEqual(0.05)
  expect(regression).toBeGreaterThan(0.9)
})

test.for([
  [1, 1],
  [1, 0.9],
  [0.1, 0],
  [0, 0],
])('%s before and %s after is never flaky', ([before, after]) => {
  expect(simulated(before, after).flaky).toBe(0)
})
