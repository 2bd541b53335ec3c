import type { DataOf } from '../trace/events.ts'
import { digest } from '../util/digest.ts'

/** A time and ids that are new in each recording, and the same on replay. */
export interface Volatile {
  /** When the run was recorded. It does not advance during a run. */
  now: () => Date
  /** A new UUID at each call. */
  uuid: () => string
}

/** Ids are derived within a `scope`, so that concurrent calls get the same ones whichever finishes first. */
export function volatileFor(gateway: { clock(): DataOf<'clock'> }, scope: string): Volatile {
  let count = 0
  return {
    now: () => new Date(gateway.clock().now),
    uuid: () =>
      digest(`${gateway.clock().seed} ${scope} ${count++}`, 30).replace(
        /(.{8})(.{4})(.{3})(.{3})/,
        '$1-$2-4$3-8$4-',
      ),
  }
}
