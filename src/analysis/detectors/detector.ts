import type { Place, ToolCall } from '../../trace/view.ts'
import type { Conversation } from '../conversations/conversation.ts'
import type { Features } from '../fitted/model.ts'
import { resultPlace } from '../passages.ts'
import type { Evidence } from '../types.ts'

const MAX_QUOTE_LENGTH = 160

/** What a rule saw. The fitted model turns its features into a confidence. */
export interface Signal {
  /** Whose weights apply. The default is the pattern's. */
  rule?: string
  features: Features
  /** It cannot be a finding, however sure, as the trace lacks what would settle it. */
  isOnlyHint?: boolean
  description: string
  suggestion: string
  /** In the order of the run, with the fault itself last. */
  evidence: Evidence[]
}

/** The one feature of a simple rule: whether the case is clear, or another fair reading would excuse it. */
export const clearIf = (isClear: boolean): Features => (isClear ? { clear: true } : { doubtful: true })
export const CLEAR = clearIf(true)

export type Detector = (run: Conversation) => Signal[]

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
