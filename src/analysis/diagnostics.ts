import type { Run } from '../trace/view.ts'
import { numberInRun } from './conversations/conversation.ts'
import { conversationsOf } from './conversations/split.ts'
import type { DiagnosticCheck } from './diagnostics/check.ts'
import { repeatedCall, stall } from './diagnostics/repeats.ts'
import { slowStep, tooManySteps } from './diagnostics/steps.ts'
import { inputTokensOf, tokenGrowth } from './diagnostics/tokens.ts'
import { unusedResult } from './diagnostics/unused-result.ts'
import type { Analysis, Diagnostic } from './types.ts'

/** The limit of each diagnostic, or `false` to turn it off. */
export interface DiagnosticLimits {
  /** The largest allowed ratio of a step's input tokens to the first step's. The default is 3. */
  token_growth?: number | false
  /** How often the same call may be made. The default is 1. */
  repeated_call?: number | false
  /** The milliseconds that a step may take. The default is 5000. */
  slow_step?: number | false
  /** How many steps in a row with nothing new count as a stall. The default is 2. */
  stall?: number | false
  /** Unused results shorter than this many characters are not reported. The default is 20. */
  unused_result?: number | false
  /** How many steps a run may take. The default is 8. */
  too_many_steps?: number | false
}

/** The name of a diagnostic. */
export type DiagnosticName = keyof DiagnosticLimits

const CHECKS: Record<DiagnosticName, DiagnosticCheck> = {
  token_growth: tokenGrowth,
  repeated_call: repeatedCall,
  slow_step: slowStep,
  stall,
  unused_result: unusedResult,
  too_many_steps: tooManySteps,
}

export const DIAGNOSTIC_NAMES = Object.keys(CHECKS) as DiagnosticName[]

export function diagnose(
  run: Run,
  limits: DiagnosticLimits = {},
): Pick<Analysis, 'diagnostics' | 'inputTokens'> & { unmeasured: Record<string, string> } {
  const diagnostics: Diagnostic[] = []
  const unmeasured: Record<string, string> = {}
  for (const name of DIAGNOSTIC_NAMES) {
    const { defaultLimit, remedy, isOfRun, measure, obstacle } = CHECKS[name]
    const limit = limits[name] ?? defaultLimit
    const reason = limit === false ? 'it is turned off' : obstacle?.(run)
    if (reason) unmeasured[name] = reason
    if (reason || !limit) continue
    for (const conversation of isOfRun ? [run] : conversationsOf(run))
      for (const { description, step } of measure(conversation, limit))
        diagnostics.push({
          name,
          description,
          ...(step && { step: numberInRun(conversation, step) }),
          remedy,
        })
  }
  return { diagnostics, inputTokens: inputTokensOf(run), unmeasured }
}
