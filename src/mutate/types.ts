import type { Run } from '../trace/view.ts'

/** A passing run, with the data needed to plant faults in it. */
export interface Original {
  run: Run
  expected: unknown
  /** The answers of the eval's other tasks that expect something else, in a seeded order. */
  otherAnswers: Iterable<string>
}

/** A run with one fault in it. */
export interface Mutant {
  run: Run
  description: string
  /** Assertions that may catch the fault, best first. Each is tried before it is suggested. */
  assertions: string[]
}

/** Plants one kind of fault. */
export interface Mutator {
  fault: string
  /** A change to `calls` would also have changed what the tools did to `state`. */
  changes: 'answer' | 'calls'
  /** A function for each place where the fault can go. Only a few are called. */
  places(original: Original): (() => Mutant)[]
}

/** What is needed to decide an undecided mutant. `judge` covers any check that makes a request. */
export type Needs = 'judge' | 'state'

interface Labels {
  eval: string
  variant?: string
  task: string
}

export interface MutantRecord extends Labels {
  fault: string
  description: string
}

/** The result of `tracegate mutate` for one eval or variant, or for all. */
export interface MutationResult {
  /** How many mutants were caught or survived. Undecided ones are not counted. */
  mutants: number
  caught: number
  survived: (MutantRecord & { assertion?: string })[]
  undecided: (MutantRecord & { needs: Needs })[]
  /** Tasks in which nothing was planted. */
  skipped: (Labels & { reason: string })[]
}

export interface EvalMutation extends MutationResult {
  eval: string
  variant?: string
}
