import type { Place, ToolCall } from '../../../trace/view.ts'
import type { Conversation } from '../../conversations/conversation.ts'
import { resultPlace } from '../../passages.ts'
import type { Evidence, SignalKind } from '../../types.ts'

const MAX_QUOTE_LENGTH = 160

/** A possible fault that a rule found. */
export interface Signal {
  kind: SignalKind
  description: string
  suggestion: string
  /** In the order of the run, with the fault itself last. */
  evidence: Evidence[]
}

/** A clear case is a finding unless the judge dismisses it. A case with a plausible excuse is only a lead. */
export const clearIf = (isClear: boolean): SignalKind => (isClear ? 'unsupported' : 'lead')

export type Detector = (run: Conversation) => Iterable<Signal>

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

/** The end of a text, as a quote that splits no character. */
export const tailOf = (text: string): string => text.slice(-80).replace(/^[\udc00-\udfff]/, '')
