import { seededRandom } from '../../src/stats/basic.ts'

/** The share of each verdict, and the mean runs of both sides together, for a task whose pass rates are known. */
export function simulateConfirm(verdictOn, beforeRate, afterRate, { count, seed }) {
  const random = seededRandom(seed)
  const totals = { flaky: 0, regression: 0, unclear: 0, runs: 0 }
  for (let index = 0; index < count; index++) {
    const [before, after] = [
      { passed: 0, runs: 0 },
      { passed: 0, runs: 0 },
    ]
    let verdict
    while (!verdict) {
      before.passed += random() < beforeRate
      after.passed += random() < afterRate
      after.runs = ++before.runs
      verdict = verdictOn({ before, after, failedAlike: before.passed < before.runs })
    }
    totals[verdict]++
    totals.runs += 2 * after.runs
  }
  return Object.fromEntries(Object.entries(totals).map(([name, total]) => [name, total / count]))
}
