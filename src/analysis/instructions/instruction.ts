import type { Run, Step } from '../../trace/view.ts'
import type { Evidence } from '../types.ts'

/** A place where an instruction was broken. Its note says how. */
export interface Breach {
  evidence: Evidence
  confidence: number
}

/** Reads one sentence of the instructions. If it is of its kind, checks the steps that it governs. */
export type InstructionCheck = (sentence: string, steps: Step[], run: Run) => Breach[]

export const FORBIDDING = "(?:never|do not|don['’]t|must not|should not|avoid|no|without)"

/** The replies to the user. Text beside a call is narration, which rules of form are rarely meant for. */
export const repliesAmong = (steps: Step[]): Step[] =>
  steps.filter(({ text, toolCalls, stop }) => text && !toolCalls.length && stop !== 'max_tokens')
