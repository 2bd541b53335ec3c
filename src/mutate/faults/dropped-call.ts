import type { TraceEvent } from '../../trace/events.ts'
import type { Run } from '../../trace/view.ts'
import {
  type AnsweredCall,
  answeredCalls,
  describeCall,
  expectTimes,
  hasFixedSteps,
  withEvents,
} from '../calls.ts'
import { expectTrace } from '../code.ts'
import type { Mutator } from '../types.ts'

export const droppedCall: Mutator = {
  fault: 'dropped_call',
  changes: 'calls',
  places: ({ run }) =>
    answeredCalls(run).map((call) => () => ({
      run: withEvents(
        run,
        [call.made, call.answered, ...restOfStep(run, call)].map((event) => [event, []]),
      ),
      description: `${describeCall(call)} is not called`,
      assertions: [expectTrace('toHaveCalledTool', call.name), expectTimes(run, call.name)],
    })),
}

/**
 * The step's earlier events, if this was its only call.
 * They are dropped too, or the rules would find an agent that announces a call and makes none.
 */
function restOfStep(run: Run, { step, made }: AnsweredCall): TraceEvent[] {
  if (hasFixedSteps(run) || step === run.steps.length || run.steps[step - 1]?.toolCalls.length !== 1)
    return []
  const before = run.events.slice(0, run.events.indexOf(made))
  return before.slice(before.findLastIndex(({ name }) => name === 'model.response'))
}
