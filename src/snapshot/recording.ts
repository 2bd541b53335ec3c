import type { Frame } from '../providers/api.ts'
import type { DataOf, TraceEvent } from '../trace/events.ts'
import { numbersIn, Placeholders } from '../trace/placeholders.ts'
import { Redactor, type Secret } from '../trace/redact.ts'
import { upgrade } from './format-1.ts'
import { redactFrames } from './frames.ts'

/** A snapshot's events in the current format, redacted. */
export interface Recording {
  events: TraceEvent[]
  start: DataOf<'trace.start'>
  /** The file contains secrets, which have been redacted from `events`. */
  isScrubbed: boolean
  hasPlaceholders: boolean
  /** The recording has no outcome because a check could not run, as when the judge failed. */
  isUnfinished: boolean
}

/**
 * Upgrades and redacts parsed events in place. `replay` does not apply `redact`, so a snapshot that contains a listed
 * secret is stale. `reuse` applies it, so that the requests still match.
 */
export function openRecording(events: TraceEvent[], redactor: Redactor, use: 'replay' | 'reuse'): Recording {
  const isOld = upgrade(events, redactor)
  const hidesListed = isOld || use === 'reuse'
  const taken = numbersIn(JSON.stringify(events)).reduce((most, number) => Math.max(most, number), 0)
  const isScrubbed = scrub(events, redactor, hidesListed ? redactor.patterns : [], taken)
  const [{ data: start }] = events as [TraceEvent<'trace.start'>]
  const isUnfinished = !isOld && events.at(-1)?.name !== 'outcome'
  return { events, start, isScrubbed, isUnfinished, hasPlaceholders: taken > 0 || isScrubbed }
}

/** A stored event's data, with secrets that span stream events redacted. */
export function withHiddenStream({ name, data }: TraceEvent, redactor: Redactor): TraceEvent['data'] {
  if (name !== 'exchange' || data.encoding !== 'frames') return data
  return { ...data, response: redactFrames(data.response as Frame[], redactor) }
}

/**
 * Redacts a snapshot's events in place, and returns whether they had any secrets. `listed` are redacted along with the
 * recognized secrets. `taken` is the highest placeholder number in use.
 */
function scrub(events: TraceEvent[], redactor: Redactor, listed: readonly Secret[], taken: number): boolean {
  const hidden = (event: TraceEvent, own: Redactor): TraceEvent['data'] =>
    listed.length
      ? own.event({ ...event, data: withHiddenStream(event, own) } as TraceEvent).data
      : own.value(withHiddenStream(event, own))
  // The first pass only looks, since a later event may show that something in an earlier one is a secret.
  const looking = new Redactor(listed, redactor.recognizer)
  for (const event of events) {
    looking.hear(event)
    hidden(event, looking)
  }
  const [start] = events
  if (start?.name !== 'trace.start') return false
  const holdsSecrets = looking.placeholders.numbers.size > 0
  if (holdsSecrets) {
    const hiding = new Redactor(listed, redactor.recognizer, new Placeholders(taken))
    for (const event of events) event.data = hidden(event, hiding)
    const [before = {}, { found = [], listed: strings = [], origins }] = [
      start.data.secrets,
      hiding.sources(),
    ]
    start.data.secrets = {
      ...before,
      found: [...(before.found ?? []), ...found],
      ...(strings.length > 0 && { listed: [...(before.listed ?? []), ...strings] }),
      ...(origins && { origins: { ...before.origins, ...origins } }),
    }
    for (const [secret, number] of hiding.placeholders.numbers) redactor.placeholders.assign(number, secret)
  }
  redactor.resume(start.data.secrets ?? {})
  return holdsSecrets
}
