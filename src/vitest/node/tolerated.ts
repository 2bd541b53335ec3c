import type { TestModule, TestSuite } from 'vitest/node'
import { isMet, withoutFlaky } from '../../report/gate.ts'
import { annotateEnded, failEnded } from '../internals.ts'

/**
 * A failure is tolerated while its eval may yet meet `minPassRate`, and a worker cannot take back a result that
 * it has sent. So where the eval ends short, this gives those tests their errors again, before they are reported.
 * Those that stay tolerated get their note as an annotation, since JUnit leaves out the note of a skipped test.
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
