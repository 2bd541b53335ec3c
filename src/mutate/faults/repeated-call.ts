import { answeredCalls, describeCall, expectTimes, withData, withEvents } from '../calls.ts'
import type { Mutator } from '../types.ts'

export const repeatedCall: Mutator = {
  fault: 'repeated_call',
  changes: 'calls',
  places: ({ run }) =>
    answeredCalls(run).map((call) => () => ({
      run: withEvents(
        run,
        [call.made, call.answered].map((event) => [
          event,
          [event, withData(event, { id: `${call.id}_again` })],
        ]),
      ),
      description: `${describeCall(call)} is called twice`,
      assertions: [expectTimes(run, call.name)],
    })),
}
