import { checkLength, type Imported, type Importer } from './importer.ts'
import { genAi } from './spans/gen-ai.ts'
import { openInference } from './spans/openinference.ts'
import { spansIn } from './spans/span.ts'
import { type Operation, writeTimeline } from './spans/timeline.ts'

/** Exporters interleave traces, so one is held until it has its root and this many have started since. */
const OPEN_TRACES = 200

interface Group {
  where: string
  operations: Operation[]
  hasRoot: boolean
}

/** OpenTelemetry spans, in the GenAI or the OpenInference conventions. One trace id is one trace. */
export const spans: Importer = {
  recognizes: (record) => spansIn(record) !== undefined,

  open() {
    const groups = new Map<string, Group>()
    const close = ([id, { where, operations }]: [string, Group]): Imported[] => {
      groups.delete(id)
      const trace: Imported = { id: id || undefined, where, events: [] }
      writeTimeline(trace, operations)
      // Most traces of a service have nothing to do with a model.
      return operations.length ? [trace] : []
    }
    return {
      finish: () => [...groups].flatMap(close),
      push(record, where) {
        for (const span of spansIn(record) ?? []) {
          const group = groups.get(span.traceId) ?? { where, operations: [], hasRoot: false }
          groups.set(span.traceId, group)
          group.hasRoot ||= span.isRoot
          const operation = openInference(span) ?? genAi(span)
          if (operation)
            group.operations.push({ ...operation, start: span.start, end: span.end, error: span.error })
          checkLength(group.operations, group.where)
        }
        const finished: Imported[] = []
        for (const entry of groups) {
          // A trace that began in another service never gets a root here.
          if (groups.size <= OPEN_TRACES * (entry[1].hasRoot ? 1 : 10)) break
          finished.push(...close(entry))
        }
        return finished
      },
    }
  },
}
