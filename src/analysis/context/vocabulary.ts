import { oncePerText } from '../reading/once.ts'
import { stem, withSpacedWords, wordsOf } from '../reading/words.ts'

const MAX_PAIRS = 300_000

interface Words {
  stems: Set<string>
  /** Stems that stand side by side. */
  pairs: Set<string>
}

function index(text: string, words: Words = { stems: new Set(), pairs: new Set() }): Words {
  const decoded = text.replace(/\\u([\da-f]{4})|\\[nrt]/g, (_, code) =>
    code ? String.fromCharCode(Number.parseInt(code, 16)) : ' ',
  )
  const stems = new Map<string, string>()
  let last = ''
  for (const word of wordsOf(withSpacedWords(decoded))) {
    const own = stems.get(word) ?? stem(word)
    stems.set(word, own)
    words.stems.add(own)
    if (words.pairs.size < MAX_PAIRS) words.pairs.add(`${last} ${own}`)
    // "Wi-Fi" and "TakeOut" are also written as one word.
    if (last && last.length < 5) words.stems.add(stem(last + word))
    last = own
  }
  return words
}

const wordsOfPrompt = oncePerText(index)

/** The words of the context. They are indexed only when one is asked for. */
export class Vocabulary {
  readonly #prompt: string
  readonly #words = index('')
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
