import { once } from '../../util/once.ts'
import type { Sources } from '../context/sources.ts'
import { dimensionOf, type Figure } from '../values/figures.ts'

// Each derivation reads every number of the context, so their number is capped to keep the work linear.
const MAX_DERIVATIONS = 300

/** Per-run state: the figures stated so far, which later figures may build on, and the derivations tried. */
export const memoryOf = once((_: Sources) => ({
  stated: new Set<number>(),
  latest: [] as number[],
  derivations: new Map<string, number>(),
}))

export function isKnown(
  { value, otherReadings, unit }: Pick<Figure, 'value' | 'otherReadings' | 'unit'>,
  context: Sources,
): boolean {
  const { facts, definitions } = context
  return (
    memoryOf(context).stated.has(value) ||
    [value, ...otherReadings].some((reading) => facts.hasNumber(reading)) ||
    definitions.hasNumber(value) ||
    (dimensionOf(unit) === 'money' && facts.hasNumber(Math.round(value * 100)))
  )
}

/**
 * Counts one derivation, and says whether it is within the cap.
 * Each kind has its own cap, so that one kind cannot use up another's.
 */
export function mayDerive(context: Sources, kind: 'figure' | 'unit' | 'moment' | 'name' | 'amount'): boolean {
  const { derivations } = memoryOf(context)
  const count = (derivations.get(kind) ?? 0) + 1
  derivations.set(kind, count)
  return count <= MAX_DERIVATIONS
}
