import { describe, expect, test } from 'vitest'
import { english } from './en/index.ts'
import { WORDINGS } from './languages.ts'
import { marksIn, PREFIX_LENGTH, parseSlot, phrasesOf, tokenize } from './lexicon.ts'

const tableOf = (phrases, code = 'en') => ({ ...english, code, phrases })

/** The stretches of a text that a list's phrases cover. */
function found(phrases: string, text: string, code = 'en'): string[] {
  const tokens = tokenize(text, english)
  return marksIn(tokens, tableOf({ phrases, clauseBreak: 'but' }, code))
    .filter(({ kind }) => kind === 'phrases')
    .map(({ from, to }) => text.slice(tokens[from]?.start, tokens[to - 1]?.end))
}

describe('the phrase syntax', () => {
  test.each([
    [
      'commas and line breaks part phrases',
      'red, dark blue\n green',
      'green, dark blue',
      ['green', 'dark blue'],
    ],
    ['a word is matched whole', 'cat', 'cats concat', []],
    ['case and hyphens do not count', 'e mail', 'E-Mail', ['E-Mail']],
    ['contractions are spelled out', 'will not, do not', "I won’t, don't", ['won’t', "don't"]],
    [
      'a slash gives alternatives',
      'is/was late/early',
      'was late, is early, is on',
      ['was late', 'is early'],
    ],
    ['a lone slash is itself', 'km / h', '5 km/h', ['km/h']],
    ['a star stands for any ending', 'cancel* book*', 'cancelled booking, can book', ['cancelled booking']],
    ['a word may be optional', 'in the/a? end', 'in the end, in end, in no end', ['in the end', 'in end']],
    ['an optional last word is taken', 'email address?', 'email address', ['email address']],
    ['a gap is up to four words', 'a … z', 'a z, a b c d e z, a b c d e f z', ['a z', 'a b c d e z']],
    ['a gap stops at a sign', 'a … z', 'a b, z', []],
    ['a caret is the start of a clause', '^ go', 'Go and go, GO but gO', ['Go', 'GO', 'gO']],
    ['phrases may overlap', 'no, no more, more', 'no more', ['no', 'no more', 'more']],
  ])('%s', (_, phrases, text, expected) => {
    expect(found(phrases, text)).toEqual(expected)
  })

  test('each Chinese character is a word', () => {
    expect(found('已经?发/寄送, json', '已寄送JSON，已经发送', 'zh')).toEqual(['已寄送', 'JSON', '已经发送'])
  })

  test('a mark has the meaning of its list', () => {
    expect(marksIn(tokenize('or two', english), tableOf({ number: { 2: 'two' } }))).toEqual([
      { kind: 'number', meaning: '2', from: 1, to: 2 },
    ])
  })

  test('an idiom hides the phrases inside it', () => {
    const wording = { ...english, phrases: { ...english.phrases, idiom: 'not only', negation: 'not' } }
    const negations = marksIn(tokenize('not only, not', wording), wording).filter(
      ({ kind }) => kind === 'negation',
    )
    expect(negations.map(({ from }) => from)).toEqual([3])
  })
})

/** Texts that use each choice of each slot at least once. */
function samplesOf(phrase: string[]): string[] {
  const choices = phrase
    .map(parseSlot)
    .map(({ words, prefixes }) =>
      words[0] === '…' ? [''] : [...words, ...prefixes.map((prefix) => `${prefix}zzz`)],
    )
  const count = Math.max(...choices.map(({ length }) => length))
  return Array.from({ length: count }, (_, index) =>
    choices.map((words) => words[index] ?? words[0]).join(' '),
  )
}

/** The phrases that cannot match as they were meant to. */
function deadIn(wording): string[] {
  const dead = phrasesOf(wording).filter(({ kind, meaning, written }) => {
    const matches = (text: string): boolean => {
      const tokens = tokenize(text, wording)
      return marksIn(tokens, wording).some(
        (mark) => mark.kind === kind && mark.meaning === meaning && !mark.from && mark.to === tokens.length,
      )
    }
    const prefixes = written.flatMap((slot) => parseSlot(slot).prefixes)
    // An idiom hides itself too.
    return (
      kind !== 'idiom' &&
      (prefixes.some(({ length }) => length < PREFIX_LENGTH) || !samplesOf(written).every(matches))
    )
  })
  // Within a phrase or a slot, a comma cuts it in two.
  const strayCommas = Object.values(wording.phrases)
    .flatMap((lists) => (typeof lists === 'string' ? lists : Object.values(lists)))
    .flatMap((list) => list.match(/\S*(?:[ /],|,(?!\s|$))\S*/g) ?? [])
  return [...strayCommas, ...dead.map(({ kind, written }) => `${kind}: ${written.join(' ')}`)]
}

test.each([
  'Paris',
  'e-mail',
  "don't",
  'e.g.',
  'go*',
  'let go*',
  'a//b',
  'the? end',
  '1,000',
  'yes , please',
])('%j is seen to be dead', (phrases) => {
  expect(deadIn(tableOf({ phrases }))).not.toEqual([])
})

test.each(WORDINGS)('in the table for $code, every phrase can match', (wording) => {
  expect(deadIn(wording)).toEqual([])
  expect(deadIn(tableOf({ phrases: wording.phrases.idiom }, wording.code))).toEqual([])
})
