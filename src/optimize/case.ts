import { defaultName, partsOf, wordsOf } from '../agent/input.ts'
import { asObject, asString } from '../util/json.ts'

/** A task as the optimizer sees it. `given` is the caller's own task, which is passed to `evaluate`. */
export interface Case {
  given: unknown
  name: string
  input: string
  expected: unknown
  holdout: boolean | undefined
  /** A key that all variants of one task share. */
  sameTask?: string
}

export function toCase(given: unknown, index: number): Case {
  const { name, input, expected, holdout, sameTask } = asObject(
    typeof given === 'string' ? { input: given } : given,
  )
  return {
    given,
    name: asString(name) || (partsOf(input) ? defaultName(input) : asString(input)) || `task ${index + 1}`,
    input: input === undefined ? '' : wordsOf(input),
    expected,
    holdout: typeof holdout === 'boolean' ? holdout : undefined,
    sameTask: asString(sameTask) || undefined,
  }
}
