import { Generated, isUuid, labelOf, leadOf } from '../../gateway/compare/generated.ts'
import { eventsNamed, type VolatileValue } from '../../trace/events.ts'
import type { Run } from '../../trace/view.ts'

export const volatileIn = ({ events }: Run): VolatileValue[] =>
  eventsNamed(events, 'trace.start')[0]?.data.volatile ?? []

/** Masks the volatile values in two texts, up to their first real difference. */
export type LookPast = (before: string, after: string, isResult: boolean) => [string, string]

export function pastVolatile(before: Run, after: Run): LookPast {
  const [oldNotes, newNotes] = [volatileIn(before), volatileIn(after)]
  const generated = new Generated('', [...oldNotes, ...newNotes])
  const partners = new Map<string, string>()
  const noteOn = (notes: VolatileValue[], part: string, lead: string): VolatileValue | undefined =>
    notes.find(({ value, label }) =>
      label === undefined ? part.includes(value) : part === value && label === labelOf(lead),
    )

  return (first, second, isResult) => {
    if (first === second) return [first, second]
    const [old, now] = [generated.split(first), generated.split(second)]
    for (const [index, was] of old.entries()) {
      const is = now[index]
      if (is === undefined) break
      if (was === is) continue
      const lead = leadOf(old, index)
      const note = noteOn(oldNotes, was, lead) ?? noteOn(newNotes, is, lead)
      // A tool that is not run on replay has no notes, but its UUIDs are new each time too.
      const isNewUuid = (isResult || partners.has(was)) && isUuid(was) && isUuid(is)
      const kind = note?.kind ?? (isNewUuid ? 'id' : undefined)
      if (!kind || (kind === 'id' && (partners.get(was) ?? is) !== is)) break
      partners.set(was, is)
      old[index] = now[index] = `<${kind}>`
    }
    return [old.join(''), now.join('')]
  }
}
