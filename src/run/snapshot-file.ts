import { rmSync } from 'node:fs'
import { basename } from 'node:path'
import type { SnapshotLabel } from '../gateway/difference.ts'
import type { Mode } from '../gateway/mode.ts'
import { type Outage, outagesIn } from '../gateway/outages.ts'
import type { SnapshotLog } from '../gateway/snapshot-log.ts'
import { type DataOf, eventsNamed, FORMAT_VERSION, type TraceEvent } from '../trace/events.ts'
import { formatTrace, parseTrace } from '../trace/jsonl.ts'
import type { Redactor } from '../trace/redact.ts'
import { TracegateError } from '../util/errors.ts'
import { PendingFile, readIfExists } from '../util/files.ts'
import type { Identity } from './run-agent.ts'
import type { UnownedSnapshot } from './unowned.ts'

const CONFLICT_MARK = /(?:^\uFEFF?|\n)(?:<{7}|={7}|>{7})/

/** Where a run is kept, and what may be done to it. */
export interface Snapshot extends SnapshotLabel {
  file: string
  /** The file's path from the project's root. */
  shownFile: string
  mode: Mode
  identity: Identity
  /** Under the optimizer, only what it records is written, and on a dry run or under `mutate` nothing. */
  writes?: 'recordings' | 'nothing'
  /** A snapshot that the run will be compared with. The default judge reads both or neither. */
  comparedWith?: string
  /** The snapshots that may be this test's under a former name. Called only if its own is missing. */
  formerly?(): Iterable<UnownedSnapshot>
}

/** Reads one snapshot, and writes it where its mode allows. */
export class SnapshotFile {
  readonly snapshot: Snapshot | undefined
  readonly mode: Mode
  exists = false
  readonly #target: string | undefined
  storedOutcome: DataOf<'outcome'> | undefined
  #pending: PendingFile | undefined
  #adopted: string | undefined

  readonly #onLoss: (error: Error) => void
  #text: string | undefined

  /** `onLoss` is told when a recording cannot be written. */
  constructor(snapshot: Snapshot | undefined, onLoss: (error: Error) => void) {
    this.#onLoss = onLoss
    this.snapshot = snapshot
    this.mode = snapshot?.mode ?? 'live'
    this.#target = this.mode === 'live' || snapshot?.writes === 'nothing' ? undefined : snapshot?.file
  }

  /** Undefined if there is none, or if it is to be replaced whatever it holds. */
  read(): TraceEvent[] | undefined {
    const text = this.snapshot && readIfExists(this.snapshot.file)
    this.#text = text
    this.exists = text !== undefined
    if (text === undefined || this.mode === 'record') return undefined
    if (CONFLICT_MARK.test(text)) {
      if (this.mode === 'update') return undefined
      throw new TracegateError(
        'input',
        `${this.snapshot?.shownFile} holds a merge conflict. Keep one side of it, or record it again with: ${this.snapshot?.command}`,
      )
    }
    const events = parseTrace(text, this.snapshot?.shownFile ?? '')
    this.storedOutcome = eventsNamed(events, 'outcome')[0]?.data
    return events
  }

  /**
   * Throws if a run met an outage that says nothing of its agent: a paid call's, or any that the snapshot which it
   * would replace did not meet. A first recording keeps the others, as a test may mean to meet one.
   */
  checkNoOutage(events: TraceEvent[]): void {
    const outages = outagesIn(events)
    const known = outages.length && this.#target ? this.#storedOutages() : undefined
    const outage = outages.find(
      ({ place, isPaid }) => isPaid || known?.every((other) => other.place !== place),
    )
    if (!outage) return
    const meant = outage.isPaid
      ? ''
      : ` The old snapshot stays. If the test means to meet this failure, delete ${this.snapshot?.shownFile} first.`
    throw new TracegateError(
      'provider',
      `${outage.place} ${outage.what}, so the run was not kept. Run again later.${meant}`,
    )
  }

  /** Undefined if there is no snapshot that could be replayed. */
  #storedOutages(): Outage[] | undefined {
    try {
      return outagesIn(parseTrace(this.#text ?? '', ''))
    } catch {
      return undefined
    }
  }

  /** Claims for this test an unowned snapshot that has just replayed. False if another test claimed it first. */
  adopt({ file, events, take }: UnownedSnapshot, redactor: Redactor): boolean {
    const [start] = events
    if (start?.name !== 'trace.start' || !take()) return false
    this.#adopted = file
    this.storedOutcome = eventsNamed(events, 'outcome')[0]?.data
    // Only `-u` removes a snapshot. Until then, the copy keeps other tests from taking the same one.
    const copyOf = this.updates ? start.data.copyOf : basename(file)
    start.data = { ...start.data, ...redactor.value(this.snapshot?.identity), copyOf }
    return true
  }

  get updates(): boolean {
    return this.mode === 'update' && !this.snapshot?.writes
  }

  /** Opens the temporary file early, so that an unwritable folder fails before any model call is paid for. */
  prepare(): void {
    if (this.#target) this.#pending ??= new PendingFile(this.#target)
  }

  /** Writes what was recorded. `-u` also drops unused checks, hides secrets and refreshes the outcome, with no model call. */
  save(log: SnapshotLog, outcome: DataOf<'outcome'> | undefined): void {
    const isOutdated =
      outcome &&
      (log.hasUnusedChecks ||
        log.isScrubbed ||
        JSON.stringify(outcome) !== JSON.stringify(this.storedOutcome))
    if (!log.hasNewEvents && !this.#adopted && !(this.updates && isOutdated)) return
    const ts = log.events.at(-1)?.ts ?? 0
    const last = outcome ? [{ name: 'outcome', ts, data: log.redactor.value(outcome) } as const] : []
    this.write([...log.events, ...log.checks, ...last])
    if (this.#adopted && this.updates) rmSync(this.#adopted, { force: true })
  }

  write([start, ...events]: TraceEvent[]): void {
    if (start?.name !== 'trace.start') return
    const { version, recordedIn = version } = start.data
    const data = {
      ...start.data,
      version: FORMAT_VERSION,
      recordedIn: recordedIn < FORMAT_VERSION ? recordedIn : undefined,
      events: events.length + 1,
    }
    this.prepare()
    const text = formatTrace([{ ...start, data }, ...events])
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
