import type { TraceEvent } from '../../trace/events.ts'
import { canonicalJson } from '../../util/json.ts'
import {
  type AnsweredCall,
  answeredCalls,
  describeCall,
  expectTrajectory,
  withData,
  withEvents,
} from '../calls.ts'
import { expectTrace } from '../code.ts'
import type { Mutator } from '../types.ts'

export const reorderedCalls: Mutator = {
  fault: 'reordered_calls',
  changes: 'calls',
  places({ run }) {
    const agentOf = ({ step }: AnsweredCall): string | undefined => run.steps[step - 1]?.agent
    return answeredCalls(run).flatMap((second, index, calls) => {
      const first = calls[index - 1]
      // Calls in one step have no order, and calls that the provider ran cannot leave their reply.
      if (!first || first.step === second.step || agentOf(first) !== agentOf(second)) return []
      if (first.server || second.server) return []
      if (first.name === second.name && canonicalJson(first.input) === canonicalJson(second.input)) return []
      return () => ({
        run: withEvents(run, [...inPlaceOf(first, second), ...inPlaceOf(second, first)]),
        description: `${describeCall(second)} comes before ${describeCall(first)}`,
        assertions: [expectTrace('toCallToolsInOrder', [first.name, second.name]), ...expectTrajectory(run)],
      })
    })
  },
}

function inPlaceOf({ id, made, answered }: AnsweredCall, other: AnsweredCall): [TraceEvent, TraceEvent[]][] {
  return [
    [made, [withData(other.made, { id })]],
    [answered, [withData(other.answered, { id, of: answered.data.of })]],
  ]
}
