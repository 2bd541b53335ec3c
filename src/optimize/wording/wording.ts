import type { PatternName } from '../../analysis/patterns.ts'

/** A failure pattern, or `no_calls`: the agent had tools, and called none. */
export type Symptom = PatternName | 'no_calls'

/** The optimizer's words for one language. `asks` and `forbids` are comma-separated lists of word prefixes. */
export interface PromptWording {
  /** The sentence to add for each symptom. For `instruction_drift`, the broken instruction is repeated instead. */
  advice: Record<Exclude<Symptom, 'instruction_drift'>, string>
  /** A sentence that asks for one of these may cause the symptom. */
  asks: Partial<Record<Symptom, string>>
  /** A sentence that forbids one of these may cause the symptom. */
  forbids: Partial<Record<Symptom, string>>
}
