import type { TestSuite, Vitest } from 'vitest/node'
import { isMet } from '../../report/gate.ts'
import { TOLERATED } from '../protocol.ts'

/**
 * A failure is tolerated while its eval may yet meet `minPassRate`, and a worker cannot take back a result that
 * it has sent. So where the eval ends short, this gives those tests their errors again, before they are reported.
 */
export function failUnderMissedGate(suite: TestSuite, { state }: Vitest): void {
  const tests = [...suite.children.tests()].filter((test) => !test.meta().tracegateFails)
  const passed = tests.filter((test) => test.result().state === 'passed').length
  for (const test of tests) {
    const meta = test.meta()
    const task = state.idMap.get(test.id)
    const { tracegate: record, tracegateErrors: errors } = meta
    if (task?.type !== 'test' || !record?.tolerated || !record.gate || isMet(record.gate, passed)) continue
    task.mode = 'run'
    task.result = { state: 'fail', duration: task.result?.duration, errors }
    task.annotations = task.annotations.filter(({ type }) => type !== TOLERATED)
    delete record.tolerated
    delete meta.tracegateErrors
  }
}
