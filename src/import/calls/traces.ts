import { checkLength, type Imported } from '../importer.ts'
import { Joiner } from './joiner.ts'
import type { Operation } from './operation.ts'
import { writeTrace } from './write.ts'

/** Exporters interleave traces, so a trace stays open until it is complete and this many others have started. */
const OPEN_TRACES = 200

interface Group<Item> {
  where: string
  items: Item[]
  isWhole: boolean
}

/** Groups a log's records by trace id, and returns each trace once it is unlikely to get more records. */
export class TraceGroups<Item> {
  readonly #groups = new Map<string, Group<Item>>()
  readonly #joiner = new Joiner(OPEN_TRACES)
  readonly #read: (items: Item[]) => Operation[]

  constructor(read: (items: Item[]) => Operation[]) {
    this.#read = read
  }

  /** `isLast` says that this record is written after the rest of its trace, as a root span is. */
  add(traceId: string, item: Item, where: string, isLast = false): void {
    const group = this.#groups.get(traceId) ?? { where, items: [], isWhole: false }
    this.#groups.set(traceId, group)
    group.isWhole ||= isLast
    group.items.push(item)
    checkLength(group.items, group.where)
  }

  finished(): Imported[] {
    for (const [id, group] of this.#groups) {
      // A trace that began in another service never gets a root here.
      if (this.#groups.size <= OPEN_TRACES * (group.isWhole ? 1 : 10)) break
      this.#close(id, group)
    }
    return this.#joiner.take(false).flatMap(writeTrace)
  }

  rest(): Imported[] {
    for (const [id, group] of this.#groups) this.#close(id, group)
    return this.#joiner.take(true).flatMap(writeTrace)
  }

  #close(id: string, { where, items }: Group<Item>): void {
    this.#groups.delete(id)
    this.#joiner.add({ id: id || undefined, where, operations: this.#read(items) })
  }
}
