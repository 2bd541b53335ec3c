import { oncePerText } from '../../util/once.ts'
import { stem, withSpacedWords, wordsOf } from '../reading/words.ts'

const MAX_PAIRS = 300_000

interface Words {
  stems: Set<string>
  /** Stems that stand side by side. */
  pairs: Set<string>
}

const noWords = (): Words => ({ stems: new Set(), pairs: new Set() })

function index(text: string, words: Words = noWords()): Words {
  const decoded = text.replace(/\\u([\da-f]{4})|\\[nrt]/g, (_, code) =>
    code ? String.fromCharCode(Number.parseInt(code, 16)) : ' ',
  )
  let last = ''
  for (const word of wordsOf(withSpacedWords(decoded))) {
    const own = stem(word)
    words.stems.add(own)
    if (words.pairs.size < MAX_PAIRS) words.pairs.add(`${last} ${own}`)
    if (word > '\u3040') for (const character of word) words.stems.add(character)
    last = own
  }
  // "Wi-Fi" and "TakeOut" are also written as one word.
  for (const [, first, second] of decoded.matchAll(
    /\b([A-Za-z][a-z]{0,5})(?:[-_]|(?=[A-Z]))([A-Za-z][a-z]{1,6})\b/g,
  ))
    words.stems.add(stem(`${first}${second}`.toLowerCase()))
  return words
}

const wordsOfPrompt = oncePerText(index)

/** The words of the context. They are indexed only when one is asked for. */
export class Vocabulary {
  readonly #prompt: string
  readonly #words = noWords()
  #unread: string[] = []

  constructor(prompt: string) {
    this.#prompt = prompt
  }

  add(text: string): void {
    this.#unread.push(text)
  }

  has(wordStem: string): boolean {
    return this.#read().stems.has(wordStem) || wordsOfPrompt(this.#prompt).stems.has(wordStem)
  }

  hasPair(first: string, second: string): boolean {
    const pair = `${first} ${second}`
    return this.#read().pairs.has(pair) || wordsOfPrompt(this.#prompt).pairs.has(pair)
  }

  get size(): number {
    return this.#read().stems.size + wordsOfPrompt(this.#prompt).stems.size
  }

  #read(): Words {
    for (const text of this.#unread) index(text, this.#words)
    this.#unread = []
    return this.#words
  }
}
