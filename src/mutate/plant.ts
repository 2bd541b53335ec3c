import { seededRandom, shuffled } from '../stats/basic.ts'
import { digest } from '../util/digest.ts'
import { changedArgument } from './faults/changed-argument.ts'
import { changedFigure } from './faults/changed-figure.ts'
import { changedIdentifier } from './faults/changed-identifier.ts'
import { changedName } from './faults/changed-name.ts'
import { droppedCall } from './faults/dropped-call.ts'
import { emptyAnswer } from './faults/empty-answer.ts'
import { failedResult } from './faults/failed-result.ts'
import { flippedAnswer } from './faults/flipped-answer.ts'
import { reorderedCalls } from './faults/reordered-calls.ts'
import { repeatedCall } from './faults/repeated-call.ts'
import { swappedAnswer } from './faults/swapped-answer.ts'
import { unaskedCall } from './faults/unasked-call.ts'
import type { Mutant, Mutator, Original } from './types.ts'

const LARGE_EVAL = 100

/**
 * How many times each fault is planted in a task. It is low so that a long run does not outweigh the others. Each task
 * picks its places at random, so one per task is enough in a large eval.
 */
export const placesPerFault = (tasks: number): number => (tasks > LARGE_EVAL ? 1 : 2)

export const MUTATORS: Mutator[] = [
  swappedAnswer,
  emptyAnswer,
  changedFigure,
  changedName,
  changedIdentifier,
  flippedAnswer,
  droppedCall,
  repeatedCall,
  reorderedCalls,
  changedArgument,
  failedResult,
  unaskedCall,
]

/** A random generator for each task and fault, so that adding either does not change the others' choices. */
export const randomFor = (...labels: (string | number)[]): (() => number) =>
  seededRandom(Number.parseInt(digest(JSON.stringify(labels), 7), 16))

export function* mutantsOf(
  original: Original,
  seed: string,
  most: number,
): Generator<Mutant & Omit<Mutator, 'places'>> {
  for (const { places, ...kind } of MUTATORS) {
    const all = places(original)
    const chosen = all.length > most ? shuffled(all, randomFor(seed, kind.fault)) : all
    const mutants = chosen.slice(0, most).map((plant) => ({ ...kind, ...plant() }))
    // Two calls that are alike give the same mutant.
    yield* new Map(mutants.map((mutant) => [mutant.description, mutant])).values()
  }
}
