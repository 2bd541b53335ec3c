import type { Place, Run, ToolCall } from '../../trace/view.ts'
import { resultPlace } from '../passages.ts'
import type { Evidence, Severity } from '../types.ts'

const MAX_QUOTE_LENGTH = 160

/** What a rule saw. Its confidence decides whether it is a finding or a hint. */
export interface Signal {
  confidence: number
  description: string
  suggestion: string
  /** In the order of the run, with the fault itself last. */
  evidence: Evidence[]
  /** When it is not the pattern's usual one. */
  severity?: Severity
}

export type Detector = (run: Run) => Signal[]

/** `text` must stand in the trace at `place`. A long one is cut, and so stays verbatim. */
export function quoting({ step, sourceIndex }: Place, text: string, note?: string): Evidence {
  const quote = text
    .trimStart()
    .slice(0, MAX_QUOTE_LENGTH)
    .replace(/[\ud800-\udbff]$/, '')
    .trimEnd()
  return { quote, step, sourceIndex, note }
}

// The name, as the input may have been written with other white space than it has now.
export const quotingCall = (call: ToolCall, note?: string): Evidence => quoting(call, call.name, note)

export function quotingResult(call: ToolCall, note?: string): Evidence {
  const evidence = quoting(resultPlace(call), call.outputText, note)
  return evidence.quote ? evidence : quotingCall(call, note)
}
