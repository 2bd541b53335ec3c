import { expect, test } from 'vitest'
import { MOST_PAIRS, testGain } from './gain-test.ts'

const runsOf = (passes, runs) => Array.from({ length: runs }, (_, run) => Number(run < passes))

/** For one task whose runs pass or fail, the exact chance of "gain" and the mean number of pairs, over every path. */
function exactly(before, after, isRetry = false) {
  let open = new Map([['0 0', 1]])
  const total = { gain: 0, pairs: 0 }
  for (let pairs = 1; open.size; pairs++) {
    const next = new Map()
    for (const [counts, chance] of open) {
      const [a, b] = counts.split(' ').map(Number)
      for (const x of [0, 1])
        for (const y of [0, 1]) {
          const key = `${a + x} ${b + y}`
          next.set(key, (next.get(key) ?? 0) + chance * (x ? before : 1 - before) * (y ? after : 1 - after))
        }
    }
    open = new Map()
    for (const [counts, chance] of next) {
      const [a, b] = counts.split(' ').map(Number)
      const passes = [{ before: runsOf(a, pairs), after: runsOf(b, pairs) }]
      const look = { scores: passes, passes, isLastLook: pairs === MOST_PAIRS, isRetry }
      const gain = pairs < 3 ? 'undecided' : testGain(look)
      if (gain === 'undecided') open.set(counts, chance)
      else total.pairs += chance * pairs
      if (gain === 'gain') total.gain += chance
    }
  }
  return total
}

test('whatever the pass rate, three useless prompts in a row have under 3% between them, and the first under 2%', () => {
  for (const rate of [0.2, 0.4, 0.5]) {
    const [first, retry] = [exactly(rate, rate).gain, exactly(rate, rate, true).gain]
    expect(first).toBeLessThan(0.02)
    expect(first + 2 * retry).toBeLessThan(0.03)
  }
})

test('a plain gain or loss ends early', () => {
  expect(exactly(0, 1)).toEqual({ gain: 1, pairs: 4 })
  expect(exactly(1, 0)).toEqual({ gain: 0, pairs: 3 })
  expect(exactly(0.44, 0.97).gain).toBeGreaterThan(0.85)
  expect(exactly(0.44, 0.97).pairs).toBeLessThan(11)
})
