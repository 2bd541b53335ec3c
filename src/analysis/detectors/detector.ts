import type { Place, ToolCall } from '../../trace/view.ts'
import type { Conversation } from '../conversations/conversation.ts'
import type { Features } from '../fitted/model.ts'
import { resultPlace } from '../passages.ts'
import type { Evidence } from '../types.ts'

const MAX_QUOTE_LENGTH = 160

/** What a rule saw. The fitted model turns its features into a confidence. */
export interface Signal {
  /** The name of the fitted weights to use. The default is the pattern's name. */
  rule?: string
  features: Features
  /** Keeps the signal a hint at any confidence, because the trace lacks what would confirm it. */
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

/**
 * Evidence that quotes `text`, which must be in the trace at `place`.
 * Long text is cut with no ellipsis, so that it stays verbatim.
 */
export function quoting({ step, sourceIndex }: Place, text: string, note?: string): Evidence {
  const quote = text
    .trimStart()
    .slice(0, MAX_QUOTE_LENGTH)
    .replace(/[\ud800-\udbff]$/, '')
    .trimEnd()
  return { quote, step, sourceIndex, note }
}

// Quotes only the tool's name, as the input may have had other white space in the original trace.
export const quotingCall = (call: ToolCall, note?: string): Evidence => quoting(call, call.name, note)

export function quotingResult(call: ToolCall, note?: string): Evidence {
  const evidence = quoting(resultPlace(call), call.outputText, note)
  return evidence.quote ? evidence : quotingCall(call, note)
}
