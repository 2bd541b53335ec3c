import type { PatternName } from '../../analysis/patterns.ts'

/** A failure pattern, or `no_calls`: the agent had tools, and called none. */
export type Symptom = PatternName | 'no_calls'

/** What the optimizer reads and writes in a prompt of one language. Cues are the starts of words, between commas. */
export interface PromptWording {
  /** Each pattern's advice, said to the agent. That for `instruction_drift` is the broken instruction itself. */
  advice: Record<Exclude<Symptom, 'instruction_drift'>, string>
  /** A sentence that asks for one of these may cause the symptom. */
  asks: Partial<Record<Symptom, string>>
  /** A sentence that forbids one of these may cause the symptom. */
  forbids: Partial<Record<Symptom, string>>
}
