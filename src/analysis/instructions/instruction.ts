import type { Run, Step } from '../../trace/view.ts'
import { quoting } from '../detectors/detector.ts'
import type { Evidence } from '../types.ts'

/** A place where an instruction was broken. Its note says how. */
export interface Breach {
  evidence: Evidence
  confidence: number
}

/** Checks the steps that an instruction governs. */
export type Check = (steps: Step[], run: Run) => Breach[]

/** Turns a sentence into a check, if it is an instruction of this reader's kind. */
export type InstructionReader = (sentence: string) => Check | undefined

export const FORBIDDING = "(?:never|do not|don['’]t|must not|should not|avoid|no|without)"

/** Whether the words up to `index` turn an instruction round. */
export const isNegated = (sentence: string, index: number): boolean =>
  /\b(?:never|not|avoid)\b|n['’]t|不要|禁止/i.test(sentence.slice(0, index + 1))

/** A check of each reply to the user. Text beside a call is narration, which rules of form are rarely meant for. */
export function eachReply(faultOf: (text: string) => [quote: string, note: string] | undefined): Check {
  return (steps) =>
    steps.flatMap((step): Breach[] => {
      const fault = step.text && !step.toolCalls.length && step.stop !== 'max_tokens' && faultOf(step.text)
      return fault ? [{ evidence: quoting(step, ...fault), confidence: 0.85 }] : []
    })
}
