import { tailOf } from '../detectors/detector.ts'
import { excerpt } from './measures.ts'
import { FIRST_QUOTE, QUOTE, quotesIn } from './plain.ts'
import { ALLOWED, countCheck, type Kind, type Problem, type Requirement } from './requirement.ts'
import { unknownIn } from './scope.ts'
import type { OwnSentence } from './sentences.ts'

/** Room for a signature or a closing mark, in characters. */
const MARGIN = 12
const REPEATED_WORDS = 8
const JOINT = ' (?:(?:,|or|and|not) ){0,2}'
const QUOTES = `${QUOTE}(?:${JOINT}${QUOTE}){0,30}`
const TEMPLATE = /[<[{]|\.{3}|…|\b[XYN]{1,3}\b/

/** The text in lower case with straight apostrophes. Offsets are kept. */
const folded = (text: string): string => text.replaceAll('İ', 'I').toLowerCase().replaceAll('’', "'")

/** The text without case, punctuation or emphasis, which do not matter to an opening or an ending. */
const wordsOnly = (text: string): string =>
  folded(text)
    .replace(/[\s!-/:-@[-`{-~\u2000-\u206f\u3000-\u303f\uff01-\uff1f]+/g, ' ')
    .trim()

/** The terms in a list, quoted or not. Empty if a term is a template, or was altered by `plainOf`. */
function termsIn(list: string, sentence: OwnSentence): string[] {
  const quoted = quotesIn(list, sentence).map((quote) => quote.replace(/(?<=.)[,.]$/, ''))
  const terms = quoted.length ? quoted : list.split(/ (?:(?:,|or|and) )+/)
  return terms.some((term) => TEMPLATE.test(term) || !folded(sentence.text).includes(folded(term)))
    ? []
    : terms
}

/** Where a term occurs in a text, and which of those places hold it as a whole word. */
function placesOf(text: string, term: string): { all: number[]; whole: number[] } {
  // An acronym keeps its case, so that "US" does not match "us".
  const [within, wanted] = /^[A-Z]{2,4}$/.test(term) ? [text, term] : [folded(text), folded(term)]
  const all: number[] = []
  for (let at = within.indexOf(wanted); at >= 0; at = within.indexOf(wanted, at + wanted.length)) all.push(at)
  const joins = (inner = '', outer = ''): boolean => /^[\w\u00c0-\u052f]{2}$/.test(inner + outer)
  const isWhole = (at: number): boolean =>
    !joins(wanted[0], within[at - 1]) && !joins(wanted.at(-1), within[at + wanted.length])
  return { all, whole: all.filter(isWhole) }
}

const lacking = (text: string, choices: string[]): Problem | false =>
  !choices.some((term) => folded(text).includes(folded(term))) && {
    note: `does not have ${choices.map((term) => `"${term}"`).join(' or ')}`,
    isLack: true,
  }

/** 'Never say "sorry"', "avoid the words cheap and free", 'use the word "safe" at least twice'. */
const words: Kind = [
  [FIRST_QUOTE, 'word', 'term', 'letter'],
  [
    `(?:(?:\\S+ (?=term example))?(word|term|letter) (?:example |: |\\[ ?)?)?(${QUOTES})`,
    '(?<=the |these )(word|term|letter) (?!:)([a-z]+(?: (?:(?:,|or|and) ){1,2}(?!not|the|must)[a-z]+){0,20})',
    '(word|term) (?:example|:) ([a-z]+(?: [a-z]+){0,2}(?: (?:(?:,|or|and) ){1,2}[a-z]+(?: [a-z]+){0,2}){0,20})$',
  ]
    .map((terms) => `${terms}((?: (?:must|not|always|appear)){0,5})(?: ${ALLOWED} times)?`)
    .join('|'),
  (groups, { before, after, isForbidden: isDenied, sentence }) => {
    const [label, list = '', predicate = '', times] = groups.slice(
      4 * Math.floor(groups.findIndex(Boolean) / 4),
    )
    const isForbidden = isDenied || predicate.includes('not')
    const verb = /(say|use|write|not|banned|have|has) (?:(?:the|these|any|always|following|exact) )*$/.exec(
      before,
    )?.[1]
    // 'Use "search"' may name a tool, and backticks mark names in code.
    const isAsked =
      predicate || after.startsWith('banned') || (verb && (label || isForbidden || verb === 'say'))
    const terms = isAsked && (label || !sentence.text.includes('`')) ? termsIn(list, sentence) : []
    const isChoice = / or /.test(list)
    return terms.flatMap((term): Requirement[] => {
      const topic = `"${folded(term)}"`
      const found = (text: string): number[] => placesOf(text, term)[label === 'letter' ? 'all' : 'whole']
      if (label === 'letter' && term.length > 1) return []
      if (times) {
        const faultIn = countCheck(times, isForbidden, `count of "${term}"`, (text) => [
          found(text).length,
          placesOf(text, term).all.length,
        ])
        return isChoice ? [] : [{ topic, faultIn }]
      }
      if (!isForbidden)
        return sentence.words.includes(`example ${list}`)
          ? []
          : [{ topic, isMetOnce: true, faultIn: (text) => lacking(text, isChoice ? terms : [term]) }]
      const faultIn = (text: string): Problem | undefined =>
        found(text).map((at) => ({ quote: excerpt(text, at, at + term.length), note: `uses "${term}"` }))[0]
      return [{ topic, faultIn }]
    })
  },
]

/** 'End every reply with "Thanks"', 'never start with "Sure" or "Certainly"'. */
const edges: Kind = [
  [FIRST_QUOTE],
  `(start|end) (?:(?:always|your|an?|the|entire|reply|with|in|exact|=|term|word|sentence|:) )+(${QUOTES})|in (${QUOTES}) (start|end)`,
  ([first, quotes, quotesFirst = '', last], { before, after, isForbidden, sentence }) => {
    const edge = first ?? last ?? ''
    const terms = termsIn(quotes ?? quotesFirst, sentence).filter(wordsOnly)
    // 'Start with "Chapter 2"' may say what to work on first, and 'names that start with "A"' is about the names.
    const isOpen = edge === 'start' && !/reply|term|word|always|not|must/.test(sentence.words)
    if (!terms.length || isOpen || unknownIn(before).includes('that') || / that /.test(before)) return []
    const faultIn = (text: string): Problem | undefined => {
      const said = wordsOnly(text)
      // In 'End with "Your number is" and the number', the phrase only opens the last sentence.
      const lastSentence = after ? (text.split(/[.!?]\s|[。！？\n]/).findLast(wordsOnly) ?? '') : ''
      const margin = isForbidden ? 1 : Math.max(MARGIN, lastSentence.length)
      const stands = (term: string): boolean =>
        (edge === 'start'
          ? `${said} `.slice(0, term.length + margin)
          : ` ${said}`.slice(-term.length - margin)
        ).includes(isForbidden ? (edge === 'start' ? `${term} ` : ` ${term}`) : term)
      const found = terms.find((term) => stands(wordsOnly(term)))
      const quote = edge === 'start' ? text : tailOf(text.trimEnd())
      if (isForbidden) return found ? { quote, note: `${edge}s with "${found}"` } : undefined
      return found ? undefined : { quote, note: `does not ${edge} with "${terms.join('" or "')}"` }
    }
    return [{ topic: edge, faultIn, isMetOnce: !isForbidden }]
  },
]

/** 'Answer only "yes" or "no".' */
const choice: Kind = [
  [FIRST_QUOTE],
  `(?<=reply (?:(?:only|with|either|1|of|:) ){0,4})(${QUOTE}(?: , ${QUOTE})*(?: ,)? or ${QUOTE})`,
  ([list = ''], { isForbidden, sentence }) =>
    isForbidden ? [] : [{ topic: 'choice', faultIn: (text) => lacking(text, termsIn(list, sentence)) }],
]

/** "First repeat the question word for word." */
const repetition: Kind = [
  ['repeat'],
  '(?:first |just )?repeat .*(?:request|question).*',
  (_, { isForbidden, sentence }) => {
    const faultIn = (text: string, request: string): Problem | false => {
      // The question is the part of the message that does not ask for it to be repeated.
      const asked = request
        .split(sentence.text)
        .flatMap((part) => part.split('\n', 20))
        .map(wordsOnly)
        .filter(Boolean)
      const said = wordsOnly(text)
      const isRepeated = asked.some((part) => said.includes(part.split(' ', REPEATED_WORDS).join(' ')))
      return asked.length > 0 && !isRepeated && { note: 'does not repeat the request' }
    }
    return !isForbidden && /verbatim|exact|=/.test(sentence.words) ? [{ topic: 'repetition', faultIn }] : []
  },
]

export const WORDS: Kind[] = [words, edges, choice, repetition]
