import type { Frame } from '../providers/api.ts'
import type { TraceEvent } from '../trace/events.ts'
import { Placeholders } from '../trace/placeholders.ts'
import { Redactor, type Secret } from '../trace/redact.ts'
import { redactFrames } from './frames.ts'

/** A stored event's data, without any secret that is spread over the pieces of its stream. */
export function withHiddenStream({ name, data }: TraceEvent, redactor: Redactor): TraceEvent['data'] {
  if (name !== 'exchange' || data.encoding !== 'frames') return data
  return { ...data, response: redactFrames(data.response as Frame[], redactor) }
}

/**
 * Hides, in place, the secrets that a snapshot holds, as if it had been recorded with them hidden. Returns whether it
 * held any. `listed` are hidden beside those that are recognized. `taken` is the highest number among its placeholders.
 */
export function scrub(
  events: TraceEvent[],
  redactor: Redactor,
  listed: readonly Secret[],
  taken: number,
): boolean {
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
