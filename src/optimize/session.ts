import type { Allowance } from './allowance.ts'
import type { Candidate } from './candidate.ts'
import type { Case } from './case.ts'
import type { Settings } from './options.ts'
import type { Suite } from './plan.ts'
import type { Runner } from './runner.ts'
import type { Edit, Iteration } from './types.ts'

/** The state that the stages of one optimization share. */
export interface Session {
  settings: Settings
  runner: Runner
  allowance: Allowance
  random: () => number
  /** Every task, the protected ones included. */
  all: Case[]
  /** Starts with the original's iteration. */
  history: Iteration[]
  edits: Edit[]
  /** The role of each task. A confirmation may change it. */
  suite: Suite
  /** The prompt to beat: the original, or the last one that was accepted. */
  incumbent: Candidate
  /** The tasks on which the incumbent showed its gain. */
  tested: Case[]
  /** How many candidates in a row have shown no gain. After one, the next needs stronger evidence. */
  misses: number
  /** Why `text` may not replace the prompt called `name`. Undefined if it may. */
  objectionTo: (name: string, text: string) => string | undefined
  /** Adds to `history`, and calls `onIteration`. */
  addIteration: (iteration: Iteration) => Promise<void>
}
