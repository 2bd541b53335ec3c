import { diffArrays } from 'diff/lib/diff/array.js'
import type { Frame } from '../../providers/api.ts'
import { streamedTexts } from '../../snapshot/frames.ts'
import { sum } from '../../stats/basic.ts'
import type { VolatileValue } from '../../trace/events.ts'
import { tryParseJson } from '../../util/json.ts'
import { escapeRegExp } from '../../util/text.ts'
import {
  Generated,
  isNamedId,
  labelOf,
  leadOf,
  mayBeId,
  nameOf,
  needsLabel,
  realTime,
  type Sighting,
  START,
} from './generated.ts'

const MAX_EDITS = 500
const SHORT_HASH_LENGTHS = [7, 8, 9, 10, 11, 12]
/** Thinking is signed, and nothing acts on it, so it keeps the recorded values. */
const THINKING = String.raw`"(?:thinking|reasoning\w*)":(?:\{"text":)?"[^"\\]*(?:\\.[^"\\]*)*"`

const keyOf = (value: string, label?: string): string => (label === undefined ? value : `${label} ${value}`)

/** Pairs each generated value in a recording with the current run's value. */
export class VolatileValues {
  readonly #notes: Map<string, VolatileValue>
  readonly #generated: Generated
  readonly #learns: boolean
  readonly #toCurrent = new Map<string, string>()
  readonly #toRecorded = new Map<string, string>()
  /** The pairs of timestamps and durations that have been accepted. Unlike ids, one may have several partners. */
  readonly #accepted = new Set<string>()
  /** The undo log for `tried`. */
  readonly #changes: { undo(): void; isPairing: boolean }[] = []
  #lastAnswer = realTime()

  /** Set `learns` if the code is unchanged since the recording. Any generated value that differs is then noted. */
  constructor(notes: VolatileValue[], root: string, learns: boolean) {
    this.#notes = new Map(notes.map((note) => [keyOf(note.value, note.label), note]))
    this.#generated = new Generated(root, notes)
    this.#learns = learns
  }

  get notes(): VolatileValue[] {
    return [...this.#notes.values()]
  }

  /** Whether any recorded value has a different value in this run. */
  get translates(): boolean {
    return this.#toCurrent.size > 0
  }

  /**
   * Returns `fresh` with its volatile values replaced by the recorded ones, and remembers those pairs. Also pairs ids
   * that are equal after `normalize`.
   */
  reconcile<T>(recorded: T, fresh: T, normalize?: (text: string) => string): T {
    const [before, after] = [JSON.stringify(recorded), JSON.stringify(fresh)]
    if (!before || !after || (before === after && !this.#learns)) return fresh
    const [old, now] = [this.#generated.split(before), this.#generated.split(after)]
    const elapsed = realTime() - this.#lastAnswer
    let isChanged = false
    for (const [from, to] of alignment(old, now)) {
      const [was, is] = [old[from] as string, now[to] as string]
      if (was === is && !(this.#learns && /[\d/\\]/.test(is))) continue
      const lead = leadOf(old, from)
      const isHidden = (): boolean =>
        was !== is && mayBeId(is, lead) && normalize?.(lead + was) === normalize?.(lead + is)
      if (!this.#accepts({ recorded: was, fresh: is, before: lead.slice(-60), elapsed })) {
        if (normalize && isHidden()) this.#pair({ kind: 'id', value: was }, is, was)
        continue
      }
      isChanged ||= was !== is
      now[to] = was
    }
    return isChanged ? ((tryParseJson(now.join('')) as T) ?? fresh) : fresh
  }

  /** Runs a comparison, then undoes the pairs that it made and returns their count. */
  tried<T>(compare: () => T): { result: T; pairs: number } {
    const { length } = this.#changes
    const result = compare()
    const changes = this.#changes.splice(length).reverse()
    for (const { undo } of changes) undo()
    return { result, pairs: changes.filter(({ isPairing }) => isPairing).length }
  }

  /** Call this whenever the run gets a response. */
  noteAnswer(): void {
    this.#lastAnswer = realTime()
  }

  /** Replaces recorded values with the current run's. */
  toCurrent<T>(value: T): T {
    return translated(value, this.#toCurrent)
  }

  toRecorded<T>(value: T): T {
    return translated(value, this.#toRecorded)
  }

  /** Like `toCurrent`, for a stream, where a value may span several events. */
  framesToCurrent(frames: Frame[]): Frame[] {
    if (!this.translates) return frames
    const copy = structuredClone(frames)
    const translate = translator(this.#toCurrent)
    for (const { pieces, replace } of streamedTexts(copy)) {
      const joined = pieces.join('')
      const [whole, apart] = [translate(joined), pieces.map((piece) => translate(piece))]
      // Don't join pieces that are each a whole value, since they would no longer match.
      const isCut =
        whole.text !== apart.map(({ text }) => text).join('') &&
        whole.count >= sum(apart.map(({ count }) => count))
      if (isCut) replace(pieces.map((_, index) => (index ? '' : joined)))
    }
    return this.toCurrent(copy)
  }

  #accepts(sighting: Sighting): boolean {
    const { recorded, fresh, before } = sighting
    const labelled = keyOf(recorded, labelOf(before))
    if (this.#accepted.has(`${labelled} ${fresh}`)) return true
    if (this.#toCurrent.get(recorded) === fresh && !needsLabel('id', recorded)) return true
    const noted = this.#notes.get(labelled) ?? this.#notes.get(recorded)
    if (noted && recorded === fresh) return true
    const isFit = noted && this.#generated.fits(noted, sighting)
    const note = isFit ? noted : this.#learns ? this.#generated.describe(sighting) : undefined
    // A paired value may also turn up inside a longer word, as in a file's name.
    if (!note || (recorded !== fresh && !this.#pair(note, fresh, labelled)))
      return recorded !== fresh && translator(this.#toCurrent)(recorded, before).text === fresh
    if (note !== noted) this.#put(this.#notes, keyOf(note.value, note.label), note)
    return true
  }

  /** Pairs two values. False if either already has a partner, unless they are timestamps or durations. */
  #pair({ kind, value }: VolatileValue, fresh: string, labelled: string): boolean {
    const isTaken = this.#toCurrent.has(value) || this.#toRecorded.has(fresh)
    if (isTaken && kind !== 'timestamp' && kind !== 'duration') return false
    const key = `${labelled} ${fresh}`
    this.#accepted.add(key)
    this.#changes.push({ undo: () => this.#accepted.delete(key), isPairing: true })
    if (isTaken || kind === 'duration') return true
    for (const [was, is] of [[value, fresh], ...shortForms(kind, value, fresh)] as [string, string][]) {
      this.#put(this.#toCurrent, was, is)
      this.#put(this.#toRecorded, is, was)
    }
    return true
  }

  #put<Value>(map: Map<string, Value>, key: string, value: Value): void {
    const old = map.get(key)
    map.set(key, value)
    translators.delete(map)
    const undo = (): void => {
      if (old === undefined) map.delete(key)
      else map.set(key, old)
      translators.delete(map)
    }
    this.#changes.push({ undo, isPairing: false })
  }
}

/** A model may call a temporary folder by its name alone, and a commit by the start of its hash. */
function shortForms(kind: VolatileValue['kind'], recorded: string, fresh: string): string[][] {
  if (kind === 'path') return nameOf(recorded) === nameOf(fresh) ? [] : [[nameOf(recorded), nameOf(fresh)]]
  const hash = /^[\da-f]{8,}(?=-|$)/.exec(kind === 'id' && recorded.length >= 32 ? recorded : '')?.[0] ?? ''
  return SHORT_HASH_LENGTHS.filter((length) => length <= hash.length).map((length) =>
    [recorded, fresh].map((id) => id.slice(0, length)),
  )
}

/** Pairs the indexes of the parts at the same position in two texts. */
function alignment(old: string[], now: string[]): [number, number][] {
  if (old.length === now.length) return old.map((_, index) => [index, index])
  const pairs: [number, number][] = []
  let [from, to, removed] = [0, 0, 0]
  for (const { count, added, removed: isRemoved } of diffArrays(old, now, { maxEditLength: MAX_EDITS }) ??
    []) {
    if (added && count === removed)
      for (let index = 0; index < count; index++) pairs.push([from - count + index, to + index])
    removed = isRemoved ? count : 0
    if (!added) from += count
    if (!isRemoved) to += count
  }
  return pairs
}

type Translate = (text: string, before?: string) => { text: string; count: number }

const translators = new WeakMap<object, Translate>()

function translator(partners: Map<string, string>): Translate {
  const known = translators.get(partners)
  if (known) return known
  const values = [...partners.keys()].sort((a, b) => b.length - a.length).map(escapeRegExp)
  const pattern = new RegExp(`${THINKING}|${START}(${values.join('|') || '(?!)'})(?![A-Za-z\\d])`, 'g')
  const translate: Translate = (given, before = '') => {
    let count = 0
    const text = given.replace(pattern, (match, value: string | undefined, at: number) => {
      if (!value) return match
      if (needsLabel('id', value) && !isNamedId(before + given.slice(Math.max(0, at - 60), at))) return match
      count++
      return partners.get(value) ?? match
    })
    return { text, count }
  }
  translators.set(partners, translate)
  return translate
}

function translated<T>(value: T, partners: Map<string, string>): T {
  if (!partners.size || value === undefined) return value
  const { text, count } = translator(partners)(JSON.stringify(value))
  return count ? ((tryParseJson(text) as T) ?? value) : value
}
