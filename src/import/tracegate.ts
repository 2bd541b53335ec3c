import { toEvent } from '../trace/jsonl.ts'
import { TracegateError } from '../util/errors.ts'
import { asObject } from '../util/json.ts'
import { checkLength, type Imported, type Importer, idOf } from './importer.ts'

/** Our own JSONL. Each `trace.start` opens a trace. */
export const tracegate: Importer = {
  recognizes: ({ name, data }) => name === 'trace.start' && 'version' in asObject(data),

  open() {
    let trace: Imported | undefined
    const finish = (): Imported[] => (trace ? [trace] : [])
    return {
      finish,
      continues: (record) => 'name' in record && 'data' in record,
      push(record, where) {
        const event = toEvent(record, where)
        if (event.name === 'trace.start') {
          const finished = finish()
          const { id, eval: suite, variant, task, trial } = event.data
          const title = [idOf(suite), idOf(variant), idOf(task), Number(trial) > 1 && `trial ${trial}`]
            .filter(Boolean)
            .join(' > ')
          trace = { id: idOf(id, title), where, events: [event] }
          return finished
        }
        if (!trace) throw new TracegateError('input', `${where} comes before any trace.start.`)
        trace.events.push(event)
        checkLength(trace.events, trace.where)
        return []
      },
    }
  },
}
