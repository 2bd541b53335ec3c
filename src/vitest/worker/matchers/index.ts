import type { MatcherState } from 'vitest'
import type { DiagnosticName } from '../../../analysis/diagnostics.ts'
import type { PatternName } from '../../../analysis/patterns.ts'
import type { Run } from '../../../trace/view.ts'
import { blame } from '../blame.ts'
import { toHaveCalledTool, toHaveCalledToolTimes } from './called-tool.ts'
import { toHaveDiagnostic } from './diagnostic.ts'
import { type PatternFilter, toHavePattern } from './pattern.ts'
import type { MatcherResult } from './received.ts'
import { toRecoverFrom } from './recovery.ts'
import { toScoreAtLeast } from './score.ts'
import { toStayWithin, type UsageLimits } from './stay-within.ts'
import { toCallToolsInOrder } from './tool-order.ts'
import { type ExpectedCall, type TrajectoryOptions, toMatchTrajectory } from './trajectory.ts'

/** Matchers for traces. Each throws, with or without `.not`, when it cannot check what it was asked. */
export interface EvalMatchers<Result = void> {
  /** The analysis found this failure pattern, or any if no name is given. */
  toHavePattern(name?: PatternName | (string & {}), filter?: PatternFilter): Result
  toHavePattern(filter: PatternFilter): Result
  /** The score, out of 100, is at least this. */
  toScoreAtLeast(threshold: number): Result
  /** The agent called this tool, with at least this input. A refused call counts. */
  toHaveCalledTool(name: string, input?: unknown): Result
  /** The agent called this tool exactly this many times. A refused call counts. */
  toHaveCalledToolTimes(name: string, times: number): Result
  /** The agent's calls are these. The calls of one step may come in any order. */
  toMatchTrajectory(calls: readonly (string | ExpectedCall)[], options?: TrajectoryOptions): Result
  /** The agent called these tools in this order, perhaps with others between them. */
  toCallToolsInOrder(names: readonly string[]): Result
  /** After this tool last failed, a later call succeeded, and the agent finished without making up a result. */
  toRecoverFrom(tool: string): Result
  toStayWithin(limits: UsageLimits): Result
  /** The run has this diagnostic, or any if no name is given. */
  toHaveDiagnostic(name?: DiagnosticName): Result
}

declare module 'vitest' {
  interface Matchers extends EvalMatchers {}
}

/** Notes which trace a matcher failed on, which Vitest's error does not say. */
function blaming<Args extends unknown[]>(
  matcher: (this: MatcherState, received: unknown, ...args: Args) => MatcherResult,
): typeof matcher {
  return function (received, ...args) {
    const { pass, message, call } = matcher.call(this, received, ...args)
    if (pass !== Boolean(this?.isNot)) return { pass, message }
    const blamed = call?.()
    const failure = { message: message(), call: blamed && (received as Run).toolCalls.indexOf(blamed) }
    blame(received as Run, failure)
    return { pass, message: () => failure.message }
  }
}

export const matchers = {
  toHavePattern: blaming(toHavePattern),
  toScoreAtLeast: blaming(toScoreAtLeast),
  toHaveCalledTool: blaming(toHaveCalledTool),
  toHaveCalledToolTimes: blaming(toHaveCalledToolTimes),
  toMatchTrajectory: blaming(toMatchTrajectory),
  toCallToolsInOrder: blaming(toCallToolsInOrder),
  toRecoverFrom: blaming(toRecoverFrom),
  toStayWithin: blaming(toStayWithin),
  toHaveDiagnostic: blaming(toHaveDiagnostic),
} satisfies Record<keyof EvalMatchers, unknown>
