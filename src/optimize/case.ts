import { defaultName, partsOf, wordsOf } from '../agent/input.ts'
import { asObject, asString } from '../util/json.ts'

/** A task as the optimizer sees it. `given` is what the caller passed, and gets back. */
export interface Case {
  given: unknown
  name: string
  input: string
  expected: unknown
  holdout: boolean | undefined
  /** Shared by the cases that are one task under several variants. */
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
