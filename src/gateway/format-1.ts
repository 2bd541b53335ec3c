import type { TraceEvent } from '../trace/events.ts'
import type { ModelCall } from './routing.ts'
import type { OutboundRequest } from './transports/handler.ts'

// Format 1 holds only the chat calls that `agent` made through fetch, to these paths and with these fields.
const KNOWN: [path: RegExp, field: string][] = [
  [/\/messages$/, 'messages'],
  [/\/chat\/completions$/, 'messages'],
  [/\/responses$/, 'input'],
]

export function wasRecordedInFormat1([start]: TraceEvent[]): boolean {
  return start?.name === 'trace.start' && (start.data.recordedIn ?? start.data.version) === 1
}

export function isKnownToFormat1({ transport, url }: OutboundRequest, call: ModelCall | undefined): boolean {
  return (
    transport === 'fetch' &&
    KNOWN.some(([path, field]) => path.test(url.pathname) && call && field in call.body)
  )
}
