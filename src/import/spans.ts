import { addTo } from '../util/group-by.ts'
import type { JsonObject } from '../util/json.ts'
import type { Operation } from './calls/operation.ts'
import { TraceGroups } from './calls/traces.ts'
import type { Importer } from './importer.ts'
import { mentionsModel, readSpan } from './spans/conventions.ts'
import { fromMastra, isMastraSpan } from './spans/mastra.ts'
import { isOpenTelemetry, type LogRecord, logRecordsIn, spansIn, toSpan } from './spans/otel.ts'
import type { Span } from './spans/span.ts'

/** A span that has been read, or a log record. `span` is kept if its messages may come in later log records. */
type Item = { operation: Operation; span?: Span } | { log: LogRecord }

/** OpenTelemetry's spans and log records, and Mastra's spans. */
export const spans: Importer = {
  recognizes: (record) => isMastraSpan(record) || isOpenTelemetry(record),

  open() {
    const traces = new TraceGroups(operationsOf)
    let hasIds = false
    return {
      finish: () => traces.rest(),
      push(record, where) {
        const found = (isMastraSpan(record) ? [record] : spansIn(record, where)).map(
          (given) => [given, isMastraSpan(given) ? fromMastra(given) : toSpan(given)] as const,
        )
        hasIds ||= isMastraSpan(record) || found.some(([, { traceId }]) => traceId)
        for (const [given, span] of found) {
          const operation = checked(readSpan(span), span, given)
          if (hasIds && !span.traceId && operation.kind !== 'other') {
            const what = `${span.label} has no trace id`
            traces.add('', { operation: { ...operation, id: undefined, kind: 'unread', what } }, where)
          }
          const awaitsLogs = operation.kind === 'model' && !operation.reply.length
          traces.add(
            span.traceId ?? '',
            { operation, span: awaitsLogs ? span : undefined },
            where,
            !span.parent,
          )
        }
        for (const log of logRecordsIn(record, where)) traces.add(log.traceId, { log }, where)
        return traces.finished()
      },
    }
  },
}

/** Turns an `other` span into `unread` if its attributes could not be parsed and its record mentions a model. */
function checked(operation: Operation, span: Span, record: JsonObject): Operation {
  const isDoubtful =
    operation.kind === 'other' &&
    (!Object.keys(span.attributes).some((key) => key.includes('.')) || '' in span.attributes)
  if (!isDoubtful || !mentionsModel(JSON.stringify({ ...record, resource: null, scope: null })))
    return operation
  return { ...operation, kind: 'unread', what: `the attributes of ${span.label} have an unknown shape` }
}

function operationsOf(items: Item[]): Operation[] {
  const logs = new Map<string | undefined, LogRecord[]>()
  // An exporter that retries may write a span twice.
  const read = new Map<unknown, { operation: Operation; span?: Span }>()
  for (const item of items) {
    if ('log' in item) addTo(logs, item.log.spanId, item.log)
    else
      read.set(
        item.operation.id ? `${item.operation.id} ${item.operation.start} ${item.operation.label}` : item,
        item,
      )
  }
  const operations = [...read.values()].map(({ operation, span }) => {
    const own = operation.id === undefined ? undefined : logs.get(operation.id)
    // Logs under an `other` span are kept for `callsOf`: some instrumentations log under the call's parent span.
    if (operation.id && operation.kind !== 'other') logs.delete(operation.id)
    return span && own ? readSpan({ ...span, events: [...span.events, ...own] }) : operation
  })
  return [...operations, ...[...logs.values()].flatMap(callsOf)]
}

/** The model calls that appear only in log records, with no span. A record of a reply ends a call. */
function callsOf(logs: LogRecord[]): Operation[] {
  const calls: LogRecord[][] = []
  let hasEnded = true
  for (const log of logs.filter(({ name }) => /message$|choice$|details$/.test(name))) {
    if (hasEnded && !(log.name === 'gen_ai.choice' && calls.length)) calls.push([])
    calls.at(-1)?.push(log)
    hasEnded = log.name === 'gen_ai.choice' || 'gen_ai.output.messages' in log.attributes
  }
  return calls.map((events) =>
    readSpan({
      parent: events[0]?.spanId,
      name: '',
      label: 'a log record',
      start: events[0]?.time ?? 0,
      end: events.at(-1)?.time ?? 0,
      attributes: { 'gen_ai.operation.name': 'chat' },
      events,
    }),
  )
}
