import { stripVTControlCharacters } from 'node:util'
import type { DataOf, Flakiness, PassCount } from '../trace/events.ts'
import { digest } from '../util/digest.ts'

export const CONFIRM_ADVICE =
  'This task used to pass. To learn whether that is your change or luck: npx tracegate confirm'

/** Identifies a failure by its message, ignoring ids and timings. */
export function failureDigest(message: string): string {
  const [line = ''] = stripVTControlCharacters(message).trim().split('\n', 1)
  const isSteady = (word: string): boolean =>
    /^\D+$|^-?\d{1,4}(?:\.\d\d?)?\.?$/.test(word) && !word.endsWith('…')
  return digest(
    line.replace(/[\w.…-]+/g, (word) => (isSteady(word) ? word : '')),
    8,
  )
}

type Mark = DataOf<'trace.start'>['flaky']

/** The flaky mark from `tracegate confirm`. It only counts if each trial passes, or fails as it did when marked. */
export function markOf(trials: { flaky?: Mark; failure?: string }[]): Mark {
  const isCovered = trials.every(
    ({ flaky, failure }) =>
      flaky !== undefined && (failure === undefined || flaky.failure === failureDigest(failure)),
  )
  return isCovered ? trials[0]?.flaky : undefined
}

const formatPasses = ({ passed, runs }: PassCount): string => `${passed} of ${runs}`

export const formatFlakiness = ({ before, after }: Flakiness): string =>
  `${formatPasses(before)} passed before the change, and ${formatPasses(after)} after it`
