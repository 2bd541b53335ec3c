import type { TestModule, TestSuite } from 'vitest/node'
import { isMet, withoutFlaky } from '../../report/gate.ts'
import { annotateEnded, failEnded } from '../internals.ts'

/**
 * A worker tolerates a failure while its eval can still meet `minPassRate`, and cannot take that result back.
 * If the eval ends below the rate, this restores the errors of those tests before they are reported.
 * A test that stays tolerated gets an annotation, because JUnit leaves out the note of a skipped test.
 */
export function settleTolerated(suite: TestSuite | TestModule): void {
  const tests = [...suite.children.tests()]
  const passed = tests.filter(
    (test) => !test.meta().tracegateFails && test.result().state === 'passed',
  ).length
  const flaky = tests.filter((test) => test.meta().tracegate?.tolerated === 'flaky').length
  for (const test of tests) {
    const meta = test.meta()
    const { tracegate: record, tracegateErrors: errors } = meta
    const result = test.result()
    if (!record?.tolerated || result.state !== 'skipped') continue
    if (
      record.tolerated !== 'minPassRate' ||
      !record.gate ||
      isMet(withoutFlaky(record.gate, flaky), passed)
    ) {
      annotateEnded(test, record.tolerated === 'flaky' ? 'flaky' : 'tolerated', result.note ?? '')
      continue
    }
    failEnded(test, errors)
    delete record.tolerated
    delete meta.tracegateErrors
  }
}
