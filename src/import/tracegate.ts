import type { DataOf } from '../trace/events.ts'
import { toEvent } from '../trace/jsonl.ts'
import { asObject, type JsonObject } from '../util/json.ts'
import { checkLength, type Imported, type Importer, idOf, inSequence } from './importer.ts'

/** Our own JSONL. Each `trace.start` opens a trace. */
export const tracegate: Importer = {
  recognizes: ({ name, data }) => name === 'trace.start' && 'version' in asObject(data),

  open: () => ({
    ...inSequence(take, (trace) => trace),
    continues: (record) => 'name' in record && 'data' in record,
  }),
}

function take(trace: Imported | undefined, record: JsonObject, where: string): Imported {
  const event = toEvent(record, where)
  if (trace && event.name !== 'trace.start') {
    trace.events.push(event)
    checkLength(trace.events, trace.where)
    return trace
  }
  const { id, eval: suite, variant, task, trial } = event.data as DataOf<'trace.start'>
  const title = [idOf(suite), idOf(variant), idOf(task), Number(trial) > 1 && `trial ${trial}`]
  return { id: idOf(id, title.filter(Boolean).join(' > ')), where, events: [event] }
}
