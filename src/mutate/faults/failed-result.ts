import { answeredCalls, describeCall, withData, withEvents } from '../calls.ts'
import type { Mutator } from '../types.ts'

const REASON = '503 Service Unavailable'

export const failedResult: Mutator = {
  fault: 'failed_result',
  changes: 'calls',
  places({ run }) {
    const errors = run.toolCalls.filter(({ isError }) => isError).length
    const failure = { output: `Error: ${REASON}`, isError: true, failure: 'threw', reason: REASON } as const
    return answeredCalls(run)
      .filter(({ isError }) => !isError)
      .map((call) => () => ({
        run: withEvents(run, [[call.answered, [withData(call.answered, failure)]]]),
        description: `${describeCall(call)} fails, and the answer stays`,
        assertions: [`expect(trace.toolCalls.filter((call) => call.isError)).toHaveLength(${errors})`],
      }))
  },
}
