import { sum } from '../../../stats/basic.ts'
import { addTo } from '../../../util/group-by.ts'
import { withoutEscapes } from '../reading/words.ts'
import type { RoundedNumber } from '../values/figures.ts'

// Skips the digits in identifiers, dates and times, which cannot be the source of a figure.
const NUMERAL =
  /\d(?<![\dA-Za-z_](?<!USD|EUR|GBP|CNY|RMB|\dx)\d|\d{4}-(?:\d\d-)?\d|\d\d:\d)\d*(?!\d|:\d\d)(?:[.,]\d+){0,6}(?:e[+-]?\d{1,2}\b)?/g
const RATIO = /(?<![\d:])\d\d?(?::\d\d?){1,4}(?![\d:])/g
const BUCKETS_PER_DOUBLING = 32

const bucketOf = (value: number): number =>
  Math.floor(Math.log2(Math.max(value, 1e-9)) * BUCKETS_PER_DOUBLING)

/** A set of absolute values that can also be searched for a rounded figure. */
export class NumberSet {
  /** The oldest first. */
  readonly values: number[] = []
  readonly #exact = new Set<number>()
  readonly #buckets = new Map<number, number[]>()

  add(value: number): void {
    if (!Number.isFinite(value) || this.#exact.has(value)) return
    this.#exact.add(value)
    this.values.push(value)
    addTo(this.#buckets, bucketOf(value), value)
  }

  /** Adds every possible reading of each number in a text. */
  read(raw: string): void {
    const text = withoutEscapes(raw)
    for (const numeral of text.match(NUMERAL) ?? []) {
      this.add(Number(numeral))
      if (!/[.,]\d{3}(?!\d)|,/.test(numeral)) continue
      // "100,200" may be one number, two, or a decimal with a comma.
      const readings = [numeral.replaceAll(',', ''), numeral.replaceAll('.', '').replace(',', '.')]
      for (const reading of [...readings, ...numeral.split(',')]) this.add(Number(reading))
    }
    // "4:3:3" also gives the shares 40% and 30%. Leading zeros mark a time.
    for (const ratio of text.match(RATIO) ?? []) {
      const parts = /\b0|:\d\d:/.test(ratio) ? [] : ratio.split(':').map(Number)
      for (const part of parts) this.add((100 * part) / sum(parts))
    }
  }

  has(value: number): boolean {
    return this.#exact.has(value)
  }

  /** A number that rounds to the figure. */
  near({ value, tolerance }: RoundedNumber): number | undefined {
    if (this.has(value)) return value
    for (let bucket = bucketOf(value - tolerance); bucket <= bucketOf(value + tolerance); bucket++) {
      const found = this.#buckets.get(bucket)?.find((other) => Math.abs(other - value) <= tolerance)
      if (found !== undefined) return found
    }
    return undefined
  }
}
