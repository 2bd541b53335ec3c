import type { Step } from '../../../trace/view.ts'
import { once } from '../../../util/once.ts'
import { hasQuestionMark, replySentences } from '../reading/replies.ts'
import { readSentences, type Sentence } from '../reading/sentence.ts'
import { stem } from '../reading/words.ts'
import { functionWordsOf } from '../wording/languages.ts'
import type { Mark } from '../wording/lexicon.ts'

const LIST_ITEM = /^(?:[-*•+] |\d{1,2}[.)] |\|)/
const HEADING = /^(?:#{1,6} |(?:\d{1,2}\. )?\*\*[^*]+\*\*:?$)/
const PAUSES = ',，(（:：'
const BREAKS = ';；，—|'

/** When two stances apply to a token, the one listed first wins. */
const STANCES = [
  'example',
  'unknown',
  'question',
  'condition',
  'plan',
  'advice',
  'courtesy',
  'general',
  'hedge',
] as const

const RANKS = new Map<string, number>(STANCES.map((stance, index) => [stance, index]))
const rank = (stance: string): number => RANKS.get(stance) ?? STANCES.length

/** How a clause is meant: as a plan, a question and so on. Only a `statement` asserts a fact outright. */
export type Stance = (typeof STANCES)[number] | 'statement'

/** The tokens from `from` up to `to`. */
export interface TokenRange {
  from: number
  to: number
}

/** A word that carries content. */
export interface Term {
  stem: string
  /** The index of its token. */
  at: number
}

const clausesOf = once((sentence: Sentence): TokenRange[] => {
  const { tokens, wording } = sentence
  const commas = tokens.flatMap(({ word }, at) => (word === ',' ? at : []))
  const starts = [
    ...sentence.all('clauseBreak').map(({ from }) => from),
    ...sentence.all('subject').flatMap(({ from }) => (commas.includes(from - 1) ? from : [])),
    ...tokens.flatMap(({ word }, at) => (BREAKS.includes(word) ? at : [])),
    ...(wording.code === 'zh' ? commas : []),
  ]
  // "While it has no A, B or C, D is there": the main clause follows the last comma, unless a subject shows it earlier.
  const hasSubject = commas.some((at) => sentence.at('subject', at + 1))
  if (sentence.at('clauseBreak', 0) && !hasSubject) starts.push((commas.at(-1) ?? -1) + 1)
  return [...new Set([0, ...starts])]
    .sort((a, b) => a - b)
    .map((from, index, all) => ({ from, to: all[index + 1] ?? tokens.length }))
})

/** A sentence, with the stance of each token and whether the token is negated. */
export class Claim {
  readonly sentence: Sentence
  readonly isListItem: boolean
  readonly isHeading: boolean
  /** The default stance, for tokens that no phrase affects. */
  readonly #usual: Stance
  readonly #stances: Stance[] = []

  /** `inherited` is the stance of the line that introduces its list. */
  constructor(sentence: Sentence, inherited: Stance = 'statement') {
    this.sentence = sentence
    this.isListItem = LIST_ITEM.test(sentence.text)
    this.isHeading = HEADING.test(sentence.text)
    this.#usual = hasQuestionMark(sentence) ? 'question' : inherited
    for (const stance of STANCES)
      if (stance !== 'question') for (const mark of sentence.all(stance)) this.#spread(mark)
  }

  /** Whether the sentence only introduces what follows: a heading, or a line that ends in a colon. */
  get isLeadIn(): boolean {
    return this.isHeading || /[:：]\**$/.test(this.sentence.text)
  }

  get clauses(): TokenRange[] {
    return clausesOf(this.sentence)
  }

  stanceAt(token: number): Stance {
    return this.#stances[token] ?? this.#usual
  }

  /** Whether the token's clause is presented as true, with or without a hedge. */
  assertsAt(token: number): boolean {
    return ['statement', 'hedge'].includes(this.stanceAt(token))
  }

  clauseAt(token: number): TokenRange {
    return this.clauses.find(({ to }) => token < to) ?? { from: token, to: token }
  }

  /** The phrases of one kind in the clause that holds a token. */
  marksAround(token: number, kind: Mark['kind']): Mark[] {
    const { from, to } = this.clauseAt(token)
    return this.sentence.all(kind).filter((mark) => mark.from >= from && mark.from < to)
  }

  /** Whether the token is negated in its clause. */
  isDeniedAt(token: number): boolean {
    if (!this.sentence.has('negation', 'without', 'denyingSuffix')) return false
    const { tokens } = this.sentence
    const isPause = (at: number): boolean => !tokens[at]?.isWord
    // A later negation also denies this token, unless a comma that is not part of a list lies between.
    const reachesBack = ({ from }: Mark): boolean => {
      const commas = tokens.flatMap(({ word }, at) => (word === ',' && at > token && at < from ? at : []))
      const joint = this.marksAround(token, 'conjunction').findLast((mark) => mark.from < from)?.from ?? 0
      return !commas.length || (joint > (commas.at(-1) ?? 0) && joint > (commas[0] ?? 0) + 1)
    }
    const hasSuffix =
      this.sentence.at('denyingSuffix', token + 1) && this.sentence.text[tokens[token]?.end ?? 0] === '-'
    return (
      hasSuffix ||
      this.marksAround(token, 'negation').some((mark) => mark.from <= token || reachesBack(mark)) ||
      this.marksAround(token, 'without').some((mark) =>
        // "No, it is open" answers a question. "Parking: no" denies its label.
        isPause(mark.to)
          ? mark.from > token && mark.from - token < 4
          : mark.from < token && !(mark.to < token && tokens[mark.from]?.word === 'non'),
      )
    )
  }

  #spread({ kind, from }: Mark): void {
    const { tokens } = this.sentence
    // The month of May is no hedge.
    if (kind === 'hedge' && from && /^[A-Z][a-z]/.test(this.sentence.quote(from, from + 1))) return
    // A word before a hyphen sets no stance: "Check-out" is not an order to check.
    if (this.sentence.text[tokens[from]?.end ?? 0] === '-') return
    const clause = this.clauseAt(from)
    // An example or a condition starts at its phrase.
    // Other stances also cover the words before it, back to the start of the clause at most.
    const pause = tokens.findLastIndex(({ word }, at) => at < from && PAUSES.includes(word))
    const start =
      kind === 'example' || kind === 'condition'
        ? from
        : Math.max(clause.from, kind === 'unknown' ? 0 : pause + 1)
    const isBrief = kind === 'hedge' || kind === 'unknown'
    const turn = this.clauses.find(
      (next) => next.from > from && (isBrief || this.sentence.at('contrast', next.from)),
    )
    // A courtesy ends at the next comma: in "Don't worry, it is done", the rest is a claim.
    const comma = kind === 'courtesy' ? tokens.findIndex(({ word }, at) => at > from && word === ',') : -1
    const end = comma < 0 ? (turn?.from ?? tokens.length) : comma
    for (let at = start; at < end; at++)
      if (rank(kind) < rank(this.stanceAt(at))) this.#stances[at] = kind as Stance
  }
}

export const termsIn = once(({ tokens, wording }: Sentence): Term[] => {
  const functionWords = functionWordsOf(wording)
  const isContent = (word = ''): boolean => !functionWords.has(word) && word > '9'
  return tokens.flatMap(({ word, isWord }, at): Term[] => {
    if (!isWord || !isContent(word)) return []
    if (word < '\u3040') return word.length > 2 ? [{ stem: stem(word), at }] : []
    const next = tokens[at + 1]
    return next?.isWord && next.word >= '\u3040' && isContent(next.word)
      ? [{ stem: word + next.word, at }]
      : []
  })
})

/** Reads each sentence as a claim. List items inherit the stance of a lead-in such as "You could try:". */
export function claimsIn(text: string, sentences = readSentences(text)): Claim[] {
  let leadIn: Stance = 'statement'
  let start = 0
  return sentences.map((sentence) => {
    start = text.indexOf(sentence.text, start)
    const claim = new Claim(sentence, LIST_ITEM.test(sentence.text) ? leadIn : undefined)
    const stance = claim.stanceAt(sentence.tokens.length - 1)
    // Any other line of prose ends the list.
    if (!claim.isListItem && (claim.isLeadIn || text[start - 1] === '\n'))
      leadIn = !claim.isLeadIn || stance === 'courtesy' || stance === 'unknown' ? 'statement' : stance
    return claim
  })
}

export const claimsOf = once((step: Step): Claim[] => claimsIn(step.text, replySentences(step)))
