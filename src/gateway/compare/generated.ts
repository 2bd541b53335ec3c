// What generated values look like: ids, timestamps, durations, ports and temporary paths.
import { realpathSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { performance } from 'node:perf_hooks'
import type { VolatileValue } from '../../trace/events.ts'
import { escapeRegExp } from '../../util/text.ts'

const UUID = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/
const MONTH = '(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}'
const DAY = String.raw`(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},? )?(?:\d\d? ${MONTH}|${MONTH} +\d\d?|\d\d?[/.]\d\d?[/.]\d{4}),?(?: \d{4},?)?(?: at)? `
const ZONE = String.raw`(?:\s[ap]m)?(?: (?:GMT|UTC)(?:[+-]\d{4})?(?: \([\w ]+\))?)?(?: \d{4})?(?: [+-]\d{4})?`
const TIMESTAMP = new RegExp(
  String.raw`\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?(?:Z|[+-]\d\d:?\d\d)?)?|(?:${DAY})?\d\d?:\d\d(?::\d\d(?:\.\d+)?)?${ZONE}`,
)
const EPOCH = /^1\d{9}(?:\d{3})?(?:\.\d+)?$/
const NUMBER = /(\d+(?:\.\d+)?(?:e-\d+)?)(?: ?([mµun]?s|(?:milli)?sec(?:ond)?s?))?/
/** Matches the start of a word, including after an escaped line break in JSON text. */
export const START = String.raw`(?<=^|[^A-Za-z\d]|\\[nrt])`

const whole = ({ source }: RegExp): RegExp => new RegExp(`^(?:${source})$`, 'i')
const [IS_UUID, IS_TIMESTAMP, IS_NUMBER] = [whole(UUID), whole(TIMESTAMP), whole(NUMBER)]

const NAMES_ID = /(?:^|[^a-z])(?:[pug]?u?id|ID)s?$|[a-z]I[dD]s?$/
const NAMES_REFERENCE = /^(?:node|order|ticket|invoice|booking)$|number$|ref(?:erence)?$/i
const NAMES_DURATION = /duration|elapsed|took|latency|time(?!s$)|(?:^|_)ms$|millis|sec(?:ond)?s$/i
const NAMES_MEASURE = /elapsed|took|latency|duration_?ms|(?:exec\w*|response_?|run_?|query_?)time_?ms/i
const IS_NO_ID =
  /^(?:null|undefined|none|nil|true|false|nan|new|pending|missing)$|(?:^|[-_])(?:not.?found|error|fail|invalid|unknown|denied)/i
const MIXED_CASE = /[a-z][A-Z]|[A-Z]{2}[a-z]/
const NO_WORD = /[b-df-hj-np-tv-xz]{4}|[jqxz].*[jqxz]/i
const MINUTE = 60_000

/** The real time. Fake timers replace the global `performance`, and not this one. */
export const realTime = (): number => performance.timeOrigin + performance.now()

/** A path as it is written in JSON text. */
const inJson = (path: string): string => JSON.stringify(path).slice(1, -1)

const longestFirst = (texts: Iterable<string>): string[] =>
  [...new Set(texts)].sort((a, b) => b.length - a.length).map(escapeRegExp)

/** A recorded value, and the current run's value at the same position. */
export interface Sighting {
  recorded: string
  fresh: string
  /** The text before the value. */
  before: string
  /** Milliseconds since the run got its last response. A measured duration cannot be longer. */
  elapsed: number
}

/** The text before one of the parts that `split` returns. */
export const leadOf = (parts: string[], index: number): string =>
  parts.slice(Math.max(0, index - 6), index).join('')

export const labelOf = (before: string): string =>
  /(\w+)\W*$/.exec(before.replace(/\\+[nrt]/g, ' '))?.[1] ?? ''

export const isNamedId = (before: string): boolean => NAMES_ID.test(labelOf(before))

/** Recognizes generated values in text. */
export class Generated {
  readonly #root: string
  readonly #temporary: RegExp
  readonly #token: RegExp

  /** `root` is the project's folder. `notes` have the folders of the machine that made a recording. */
  constructor(root: string, notes: VolatileValue[]) {
    const paths = notes.filter(({ kind }) => kind === 'path' || kind === 'folder').map(({ value }) => value)
    this.#root = inJson(root)
    const own = longestFirst([tmpdir(), realpathSync(tmpdir())].map(inJson))
    const parents = [...own, String.raw`(?:/private)?(?:/tmp|/var/folders/[\w+-]+/[\w+-]+/T)`].join('|')
    const temporary = String.raw`(?:${parents})[\\/]+[\w.-]*\w`
    this.#temporary = new RegExp(`^${temporary}$`)
    const folders = longestFirst([this.#root, ...paths].filter((path) => path.length > 3))
    // A temporary folder may be inside the project, and the project inside a temporary folder.
    const inRoot = own.filter((folder) => folder.startsWith(escapeRegExp(this.#root)))
    const places = [...inRoot.map((folder) => String.raw`${folder}[\\/]+[\w.-]*\w`), ...folders, temporary]
    const tokens = [
      String.raw`(?<=^|[^\w.-]|\\[nrt])(?:${places.join('|')})(?![\w-])`,
      String.raw`\\+(?:u[\da-f]{4}|[nrt])`,
      UUID.source,
      String.raw`(?:${TIMESTAMP.source})(?![\w-])`,
      String.raw`[a-z\d+/]{15,200}={1,2}(?!\w)`,
      String.raw`${NUMBER.source.replace(/\((?!\?)/g, '(?:')}(?![\w-])`,
      String.raw`(?:(?!${UUID.source})[\w-]){1,500}`,
    ]
    this.#token = new RegExp(`(${tokens.join('|')})`, 'i')
  }

  /** Splits JSON text so that each generated value is one part. */
  split(text: string): string[] {
    return text.split(this.#token).filter(Boolean)
  }

  /** Describes a value seen in two runs of the same code. Undefined if the value does not look generated. */
  describe(sighting: Sighting): VolatileValue | undefined {
    const { recorded: value, fresh, before } = sighting
    const kind = value === fresh ? this.#kindOfEqual(sighting) : this.#kindOfPair(sighting)
    if (!kind) return undefined
    const [old, now] = [value, fresh].map(instantOf)
    const movesWithClock = kind === 'timestamp' && old && now && Math.abs(now - old) < 60 * MINUTE
    return {
      kind,
      value,
      label: needsLabel(kind, value) ? labelOf(before) : undefined,
      other: value === fresh ? undefined : fresh,
      minutesAhead: movesWithClock ? Math.round((now - realTime()) / MINUTE) || 0 : undefined,
    }
  }

  /** Whether the current value has the kind and shape that `note` describes. */
  fits(note: VolatileValue, sighting: Sighting): boolean {
    const { kind, value, other = value } = note
    const { fresh } = sighting
    if (kind === 'folder') return fresh === this.#root
    if (kind === 'path')
      return this.#temporary.test(fresh) && hasShape(nameOf(fresh), nameOf(value), nameOf(other))
    if (kind === 'timestamp') return isTimestamp(fresh) && isAsFarAhead(note, fresh)
    if (kind === 'port') return isPort(fresh)
    if (kind === 'duration') return note.other ? IS_NUMBER.test(fresh) : couldBeMeasured(fresh, sighting)
    return hasShape(fresh, value, other)
  }

  #kindOfPair({ recorded, fresh, before }: Sighting): VolatileValue['kind'] | undefined {
    const both = (test: (value: string) => unknown): boolean => Boolean(test(recorded) && test(fresh))
    const label = labelOf(before)
    if (both((value) => this.#temporary.test(value))) return 'path'
    if (both(isTimestamp) && !isNamedId(before)) return 'timestamp'
    if (both(isPort) && /(?:localhost|\.\d+|\]|:):$|port\W*$|listening (?:on|at) $/i.test(before))
      return 'port'
    if (both((value) => IS_NUMBER.test(value)) && !isNamedId(before)) {
      if (NAMES_DURATION.test(label) || label.endsWith('Ms') || both((value) => IS_NUMBER.exec(value)?.[2]))
        return 'duration'
      const isReference = NAMES_REFERENCE.test(label) || before.endsWith('#')
      return both((value) => (isReference ? /^\d{4,}$/ : /^\d{7,}$/).test(value)) ? 'id' : undefined
    }
    if (!both((value) => /^[\w+/=-]+$/.test(value) && !IS_NO_ID.test(value))) return undefined
    return isNamedId(before) || looksRandom(recorded, fresh) ? 'id' : undefined
  }

  /** A value can be equal in two runs a second apart and still change later, such as a time or the project's path. */
  #kindOfEqual(sighting: Sighting): VolatileValue['kind'] | undefined {
    const { fresh, before } = sighting
    if (fresh === this.#root) return 'folder'
    if (this.#temporary.test(fresh)) return 'path'
    if (!/\d/.test(fresh)) return undefined
    if (isTimeOfDay(fresh, sighting.elapsed)) return 'timestamp'
    const label = labelOf(before)
    const isTiming = NAMES_MEASURE.test(label) || (/^(?:in|duration)$/i.test(label) && fresh.endsWith('ms'))
    return isTiming && couldBeMeasured(fresh, sighting) ? 'duration' : undefined
  }
}

/** Whether a value is too common to identify without its label, such as `12`. */
export const needsLabel = (kind: VolatileValue['kind'], value: string): boolean =>
  kind === 'duration' || value.length < 4

/** Whether a value that `normalize` hides could be an id that a later call uses. */
export const mayBeId = (value: string, before: string): boolean =>
  /^[\w-]+$/.test(value) &&
  !isTimestamp(value) &&
  (isNamedId(before) || (!IS_NUMBER.test(value) && /[\d_-]/.test(value)) || /^\d{4,}$/.test(value))

export const nameOf = (path: string): string => path.replace(/.*[\\/]/, '')

export const isUuid = (value: string): boolean => IS_UUID.test(value)
const isPort = (value: string): boolean => /^\d{4,5}$/.test(value)
const isTimestamp = (value: string): boolean => IS_TIMESTAMP.test(value) || EPOCH.test(value)

/** Undefined for a time with no year. */
function instantOf(value: string): number | undefined {
  if (EPOCH.test(value)) return Number(value) * (Number(value) < 1e11 ? 1000 : 1)
  return (/\d{4}/.test(value) && Date.parse(value.replace(' at ', ' '))) || undefined
}

/** Whether a value is the current time, to the second or to the minute. */
function isTimeOfDay(value: string, elapsed: number): boolean {
  if (value.includes('.') || !(/^1\d{9}$/.test(value) || (isTimestamp(value) && /[a-z/-].*:/i.test(value))))
    return false
  const instant = instantOf(value) ?? Date.parse(`${value} ${new Date(realTime()).getFullYear()}`)
  const age = realTime() - instant
  return age >= 0 && age < elapsed + (/:\d\d:|^\d+$/.test(value) ? 2000 : MINUTE + 2000)
}

/** Whether a timestamp is as far from now as when recorded. An expiry that moves from 5 minutes to an hour fails. */
function isAsFarAhead({ minutesAhead }: VolatileValue, fresh: string): boolean {
  const instant = instantOf(fresh)
  if (minutesAhead === undefined || !instant) return true
  const shift = Math.abs((instant - realTime()) / MINUTE - minutesAhead)
  const days = Math.abs(minutesAhead) / (24 * 60)
  // The clock may have been read at any time since the worker began. Summer time and months differ in length.
  const slack = 2 + performance.now() / MINUTE + (days > 27 ? 4 * 24 * 60 : days > 1.5 ? 60 : 0)
  // A time with no zone may have been written in a different time zone.
  const hasZone = /Z$|GMT|UTC|[+-]\d\d:?\d\d$|^[\d.]+$/.test(fresh)
  return shift < slack || (!hasZone && shift < 26 * 60 && (shift + slack) % 30 < 2 * slack)
}

function couldBeMeasured(value: string, { elapsed, before }: Sighting): boolean {
  const [, number, unit = /sec/i.test(labelOf(before)) ? 's' : 'ms'] = IS_NUMBER.exec(value) ?? []
  return Number(number) * (unit.startsWith('s') ? 1000 : 1) <= elapsed + 1
}

/** Splits two ids into a shared prefix, a shared suffix (as in `doc_…-draft`) and the parts between. */
function partsOf(first: string, second: string): { head: string; tail: string; cores: string[] } {
  const shared = (lists: string[][]): string[] => {
    const [a = [], b = []] = lists
    const end = a.findIndex((word, index) => word !== b[index])
    return end < 0 ? a : a.slice(0, end)
  }
  const pair = [first, second]
  const head = shared(pair.map((id) => id.match(/[A-Za-z]{2,}[-_.]/gy) ?? [])).join('')
  const ends = pair.map(
    (id) => /(?:[-_.][A-Za-z]{2,})*$/.exec(id.slice(head.length))?.[0].split(/(?=[-_.])/) ?? [],
  )
  const tail = shared(ends.map((words) => words.reverse()))
    .reverse()
    .join('')
  return { head, tail, cores: pair.map((id) => id.slice(head.length, id.length - tail.length)) }
}

function looksRandom(first: string, second: string): boolean {
  const { head, cores } = partsOf(first, second)
  const [a = '', b = ''] = cores
  // A number after capitals, as in ORD-806, may be short.
  const shortest = /^[A-Z]+-$/.test(head) ? 1 : 4
  if (Math.min(a.length, b.length) < shortest || Math.abs(a.length - b.length) > 3) return false
  const both = `${a} ${b}`
  return /\d/.test(both) || (a.length === b.length && (MIXED_CASE.test(both) || NO_WORD.test(both)))
}

/** Whether `fresh` could come from the code that made the two samples. */
function hasShape(fresh: string, first: string, second: string): boolean {
  if (first === second) return fresh === first
  if (isUuid(first) && isUuid(second)) return isUuid(fresh) && !/^([0f])(?:\1|-)+$/.test(fresh)
  const { head, tail, cores } = partsOf(first, second)
  if (!fresh.startsWith(head) || !fresh.endsWith(tail)) return false
  const core = fresh.slice(head.length, fresh.length - tail.length)
  if (IS_NO_ID.test(core)) return false
  const alphabet = [/^[\da-f]+$/, /^[\w.+/=-]+$/].find((own) => cores.every((other) => own.test(other)))
  const slack = cores.every((other) => /^[a-z]+(?:[-_][a-z]+)+$/.test(other)) ? 12 : 3
  return Boolean(alphabet?.test(core)) && cores.some(({ length }) => Math.abs(length - core.length) <= slack)
}
