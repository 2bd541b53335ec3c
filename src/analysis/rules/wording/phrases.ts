import type { Phrases } from './wording.ts'

const GAP = '…'
export const CLAUSE_START = '^'

const SLOT = /\S+/g
const CHINESE_SLOT = /[a-z]+|[^\s?](?:\/[^\s/?])*\??/g

/** One place in a phrase, and the words that may stand there. */
export interface Slot {
  words: string[]
  /** The starts of words, without their stars. */
  prefixes: string[]
  isOptional: boolean
  isGap: boolean
}

/** The phrases of a list, each as its slots were written. */
export function splitPhrases(list: Phrases, code: string): string[][] {
  const slot = code === 'zh' ? CHINESE_SLOT : SLOT
  const phrases: string[][] = []
  for (const written of list.split(/[,\n]/)) {
    const slots = written.match(slot)
    if (slots) phrases.push(slots)
  }
  return phrases
}

export function parseSlot(written: string): Slot {
  const isOptional = written.endsWith('?')
  // A syntax character that stands alone is literal, as the slash in "km / h" is.
  const choices = written.length === 1 ? [written] : (isOptional ? written.slice(0, -1) : written).split('/')
  return {
    words: choices.filter((choice) => !choice.endsWith('*')),
    prefixes: choices.filter((choice) => choice.endsWith('*')).map((choice) => choice.slice(0, -1)),
    isOptional,
    isGap: written === GAP,
  }
}
