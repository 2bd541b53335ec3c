import { describe, expect, test } from 'vitest'
import { english } from './en/index.ts'
import { WORDINGS } from './languages.ts'
import {
  buildLexicon,
  findPhrases,
  listsIn,
  type Mark,
  markedLists,
  marksIn,
  type PhraseList,
  PREFIX_LENGTH,
  tokenize,
} from './lexicon.ts'
import { CLAUSE_START, parseSlot, splitPhrases } from './phrases.ts'

/** The stretches of a text that a list's phrases cover. */
function found(phrases: string, text: string, code = 'en'): string[] {
  const tokens = tokenize(text, english)
  return findPhrases(tokens, buildLexicon(listsIn({ phrases, clauseBreak: 'but' }), code))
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
    const lexicon = buildLexicon(listsIn({ number: { 2: 'two' } }), 'en')
    expect(findPhrases(tokenize('or two', english), lexicon)).toEqual([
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
    .filter((written) => written !== CLAUSE_START)
    .map(parseSlot)
    .map(({ words, prefixes, isGap }) =>
      isGap ? [''] : [...words, ...prefixes.map((prefix) => `${prefix}zzz`)],
    )
  const count = Math.max(...choices.map(({ length }) => length))
  return Array.from({ length: count }, (_, index) =>
    choices.map((words) => words[index] ?? words[0]).join(' '),
  )
}

/** The phrases that cannot match as they were meant to. */
function deadPhrases(
  lists: PhraseList<string>[],
  code: string,
  marksOf: (text: string) => Mark<string>[],
): string[] {
  return lists.flatMap(([kind, meaning, phrases]) => {
    const matches = (text: string): boolean =>
      marksOf(text).some(
        (mark) =>
          mark.kind === kind &&
          mark.meaning === meaning &&
          !mark.from &&
          mark.to === tokenize(text, {}).length,
      )
    const hasShortPrefix = (written: string): boolean =>
      parseSlot(written).prefixes.some(({ length }) => length < PREFIX_LENGTH)
    // Within a phrase or a slot, a comma cuts it in two.
    const strayCommas = phrases.match(/\S*(?:[ /],|,(?!\s|$))\S*/g) ?? []
    const dead = splitPhrases(phrases, code).filter(
      (phrase) => phrase.some(hasShortPrefix) || !samplesOf(phrase).every(matches),
    )
    return [...strayCommas, ...dead.map((phrase) => phrase.join(' '))].map((phrase) => `${kind}: ${phrase}`)
  })
}

function deadAmong(lists: PhraseList<string>[], code: string): string[] {
  const lexicon = buildLexicon(lists, code)
  return deadPhrases(lists, code, (text) => findPhrases(tokenize(text, {}), lexicon))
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
  expect(deadAmong(listsIn({ phrases }), 'en')).not.toEqual([])
})

describe.each(WORDINGS)('in the table for $code', (wording) => {
  test('every phrase can match', () => {
    const lists = markedLists(wording)
    // An idiom hides itself too.
    const idioms = lists.filter(([kind]) => kind === 'idiom')
    const others = lists.filter(([kind]) => kind !== 'idiom')
    expect([
      ...deadAmong(idioms, wording.code),
      ...deadPhrases(others, wording.code, (text) => marksIn(tokenize(text, wording), wording)),
    ]).toEqual([])
  })
})
