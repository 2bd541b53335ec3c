import type { DataOf, TraceEvent } from '../trace/events.ts'
import { formatTrace, parseTrace } from '../trace/jsonl.ts'
import { TracegateError } from '../util/errors.ts'
import { PendingFile, readIfExists } from '../util/files.ts'
import { digestOf, hasConflict, sidesOf } from './conflict.ts'
import type { Mode } from './mode.ts'

/** Which test a run belongs to. */
export type Identity = Pick<DataOf<'trace.start'>, 'eval' | 'task' | 'variant' | 'trial'>

/** Where a run is stored, and whether it may be recorded. */
export interface Snapshot {
  file: string
  /** The file's path from the project's root. */
  shownFile: string
  /** The test's full name. */
  name: string
  /** The command that records it. */
  command: string
  mode: Mode
  identity: Identity
  /** The optimizer writes only new recordings. A dry run and `mutate` write nothing. */
  writes?: 'recordings' | 'nothing'
  /** The snapshot was just recorded from the same code, so any value that differs on replay is volatile. */
  isNew?: boolean
  /** A snapshot that the run will be compared with. The default judge is used only if it judged that snapshot. */
  comparedWith?: string
  /** The snapshots that may be this test's under a former name. Called only if its own is missing. */
  formerly?(): Iterable<UnownedSnapshot>
}

/** A snapshot that may have been recorded under a test's former name. */
export interface UnownedSnapshot {
  file: string
  events: TraceEvent[]
  /** False if another run took it first. */
  take(): boolean
}

/** Undefined for a file that is missing or cannot be read. */
export function eventsIn(file: string): TraceEvent[] | undefined {
  try {
    return parseTrace(readIfExists(file) ?? '', file)
  } catch {
    return undefined
  }
}

/** One snapshot on disk. A run with no snapshot gets one that holds nothing and writes nothing. */
export class SnapshotFile {
  readonly snapshot: Snapshot | undefined
  readonly mode: Mode
  readonly exists: boolean
  readonly hasConflict: boolean
  /** The path to write to. Undefined if this run must not write. */
  readonly target: string | undefined
  readonly #text: string | undefined
  readonly #onLoss: (error: Error) => void
  #sides: string[] | undefined
  #pending: PendingFile | undefined

  /** `onLoss` is called when a recording cannot be written. */
  constructor(snapshot: Snapshot | undefined, onLoss: (error: Error) => void) {
    this.snapshot = snapshot
    this.mode = snapshot?.mode ?? 'live'
    this.target = this.mode === 'live' || snapshot?.writes === 'nothing' ? undefined : snapshot?.file
    this.#onLoss = onLoss
    this.#text = snapshot && readIfExists(snapshot.file)
    this.exists = this.#text !== undefined
    this.hasConflict = hasConflict(this.#text ?? '')
  }

  /** Whether the user passed `-u`, as opposed to the optimizer using update mode. */
  get updates(): boolean {
    return this.mode === 'update' && !this.snapshot?.writes
  }

  /** The file's recordings: none, one, or both sides of a merge conflict. Each call parses them again. */
  read(): TraceEvent[][] {
    const { snapshot } = this
    if (!snapshot || this.#text === undefined || this.mode === 'record') return []
    if (this.hasConflict && this.mode !== 'update')
      throw new TracegateError(
        'input',
        `${snapshot.shownFile} has a merge conflict. Resolve it with this command, which pays only for calls that neither side recorded: ${snapshot.command}`,
      )
    this.#sides ??= this.hasConflict ? sidesOf(snapshot.file, this.#text) : [this.#text]
    return this.#sides.map((text) => parseTrace(text, snapshot.shownFile))
  }

  /** Opens the temporary file early, so that an unwritable folder fails before any model call is paid for. */
  prepare(): void {
    if (this.target) this.#pending ??= new PendingFile(this.target)
  }

  /** Replaces the file with `events`. Nothing else writes a snapshot. */
  commit(events: TraceEvent[]): void {
    const [start, ...rest] = events
    if (start?.name !== 'trace.start') return
    // The digest makes any two recordings conflict on their first line, so git never merges them silently.
    const data = { ...start.data, events: events.length, digest: digestOf(events) }
    this.prepare()
    const text = formatTrace([{ ...start, data }, ...rest])
    try {
      this.#pending?.append(text)
      this.#pending?.commit()
    } catch (error) {
      this.#onLoss(error as Error)
      throw error
    }
    this.#pending = undefined
  }

  discard(): void {
    this.#pending?.discard()
    this.#pending = undefined
  }
}
