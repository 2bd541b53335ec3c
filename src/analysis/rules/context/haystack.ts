import { addTo } from '../../../util/group-by.ts'

/** Indexing a text costs about as much as scanning it this often. */
const SCANS_PER_INDEX = 200
const GRAM_LENGTH = 4
const CHUNK_LENGTH = 1000
/** Chunks overlap by the longest value that is looked for. */
const MAX_NEEDLE_LENGTH = 500

/**
 * Texts to search. A run has few values to look for, so the texts are scanned.
 * One with thousands gets an index, which keeps the work linear.
 */
export class Haystack {
  readonly #normalize: (text: string) => string
  readonly #texts: string[] = []
  readonly #chunksByGram = new Map<string, string[]>()
  #unread: string[] = []
  #indexed = 0
  /** The characters that scans may still read. */
  #allowance = 0

  constructor(normalize = (text: string): string => text) {
    this.#normalize = normalize
  }

  add(text: string): void {
    this.#unread.push(text)
    this.#allowance += text.length * SCANS_PER_INDEX
  }

  /** Whether the needle stands somewhere that `fits` accepts. */
  has(needle: string, fits?: (text: string, at: number) => boolean): boolean {
    for (const text of this.#unread) this.#texts.push(this.#normalize(text))
    this.#unread = []
    const wanted = this.#normalize(needle).slice(0, MAX_NEEDLE_LENGTH)
    const holds = (text: string): boolean => {
      this.#allowance -= text.length
      for (let at = text.indexOf(wanted); at >= 0; at = text.indexOf(wanted, at + 1))
        if (!fits || fits(text, at)) return true
      return false
    }
    return !wanted || (this.#allowance > 0 ? this.#texts : this.#chunksFor(wanted)).findLastIndex(holds) >= 0
  }

  /** The chunks that have the needle's rarest run of characters. */
  #chunksFor(wanted: string): string[] {
    if (wanted.length < GRAM_LENGTH) return this.#texts
    for (const text of this.#texts.slice(this.#indexed))
      for (let start = 0; start < text.length; start += CHUNK_LENGTH) {
        const chunk = text.slice(start, start + CHUNK_LENGTH + MAX_NEEDLE_LENGTH)
        for (const gram of gramsOf(chunk)) addTo(this.#chunksByGram, gram, chunk)
      }
    this.#indexed = this.#texts.length
    return [...gramsOf(wanted)]
      .map((gram) => this.#chunksByGram.get(gram) ?? [])
      .reduce((rarest, chunks) => (chunks.length < rarest.length ? chunks : rarest))
  }
}

function gramsOf(text: string): Set<string> {
  const grams = new Set<string>()
  for (let at = GRAM_LENGTH; at <= text.length; at++) grams.add(text.slice(at - GRAM_LENGTH, at))
  return grams
}
