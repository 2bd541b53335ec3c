import { type AllowedCount, allowancesIn, excess, opposite } from '../allowance.ts'
import type { Clause } from '../clauses.ts'
import type { ReplyProblem, Requirement, RequirementReader } from '../instruction.ts'
import { has, is, isJoint, type Lexeme, until } from '../lexemes.ts'
import { excerpt } from '../measures.ts'
import { isNarrowed, type LexemeRange, polarityOf, strangers, tailOf } from '../scope.ts'
import { bareTerms, folded, placesOf, quotedTerms, type Terms } from '../terms.ts'

/** 'Never say "sorry"', "avoid words like delve and tapestry", 'use the word "safe" at least twice'. */
export const words: RequirementReader = (clause) => {
  const { lexemes } = clause
  const requirements: Requirement[] = []
  for (let index = 0; index < lexemes.length; index++) {
    const listed = termsAt(lexemes, index)
    if (!listed) continue
    const isGoverned =
      isAskedFor(clause, index, listed) ||
      (requirements.length > 0 && lexemes.slice(Math.max(index - 2, 0), index).some(isJoint))
    if (isGoverned) requirements.push(...requirementsOf(clause, [index, listed.to], listed))
    index = listed.to - 1
  }
  return requirements
}

function termsAt(lexemes: Lexeme[], index: number): Terms | undefined {
  const lexeme = lexemes[index]
  // Backticks mark names in code, unless a word such as "phrase" announces them.
  if (!is(lexeme, 'term', 'letter'))
    return lexeme?.text.startsWith('`') ? undefined : quotedTerms(lexemes, index)
  const gap = until(
    lexemes.slice(index + 1),
    (word) => !is(word, 'example') && word.text !== ':' && word.text !== ',',
  )
  const from = index + 1 + gap.length
  const quoted = quotedTerms(lexemes, from)
  if (is(lexeme, 'letter')) {
    const letter = quoted?.terms[0] ?? lexemes[from]?.text ?? ''
    const isLetter = /^[a-z]$/i.test(letter) && !lexemes[from + 1]?.isUnknown
    return isLetter ? { terms: [letter], isChoice: false, to: from + 1 } : undefined
  }
  if (quoted) return quoted
  const bare = bareTerms(lexemes, from)
  // Unquoted words count only if something announces a list: "use words people know" lists none.
  const isAnnounced =
    gap.some(({ text }) => text !== ',') ||
    is(lexemes[index - 1], 'the') ||
    (!gap.length && (bare?.terms.length ?? 0) > 1)
  return isAnnounced ? bare : undefined
}

/** Whether the clause says to use or avoid the terms in the reply, and does not merely talk about them. */
function isAskedFor({ lexemes }: Clause, index: number, { to }: Terms): boolean {
  const isNamed = is(lexemes[index], 'term', 'letter')
  const verb = lexemes
    .slice(0, index)
    .findLast(
      (lexeme) =>
        !is(lexeme, 'the', 'filler', 'source', 'preposition', 'general') &&
        lexeme.text !== ':' &&
        !(isNamed && lexeme.isUnknown),
    )
  const after = until(lexemes.slice(to), (lexeme) => lexeme.isUnknown || isJoint(lexeme))
  if (is(verb, 'include', 'not') || has(after, 'appear', 'banned')) return true
  return (
    is(verb, 'use', 'write') &&
    !is(lexemes[index - 2], 'preposition') &&
    ((isNamed && is(verb, 'use')) || has(lexemes.slice(0, index), 'not'))
  )
}

function requirementsOf(clause: Clause, span: LexemeRange, { terms, isChoice }: Terms): Requirement[] {
  // In 'avoid stock phrases such as "…"' the adjective narrows nothing.
  const isDescribed = is(clause.lexemes[span[0]], 'term') && clause.lexemes[span[0] - 1]?.isUnknown
  const whole: LexemeRange = [span[0] - (isDescribed ? 1 : 0), span[1]]
  const polarity = polarityOf(clause, whole)
  const isLetter = is(clause.lexemes[span[0]], 'letter')
  const after = until(
    clause.lexemes.slice(span[1]),
    (lexeme) => is(lexeme, 'term', 'letter') || lexeme.quote !== undefined,
  )
  const times = allowancesIn(after).find(({ to }) => has(after.slice(to - 1, to + 3), 'times'))
  const tail = tailOf(clause, span[1])
  // 'Say "client" instead of "customer"' is about the choice between them.
  const isContrast = tail.some((lexeme) => lexeme.quote !== undefined)
  if (!polarity || isContrast || isNarrowed(clause, span[1])) return []
  const each = (requirement: (term: string) => Partial<Requirement>): Requirement[] =>
    terms.map((term) => ({ topic: `"${folded(term)}"`, span: whole, ...requirement(term) }))

  const allowance = times && polarity === 'forbidden' ? opposite(times) : times
  if (allowance && !isChoice)
    return each((term) => ({
      needsContent: allowance.min > 0,
      faultIn: (text) => miscount(text, term, allowance, isLetter),
    }))
  if (times) return []
  if (polarity === 'forbidden') return each((term) => ({ faultIn: (text) => used(text, term, isLetter) }))
  // "Such as" leaves the choice open.
  if (has(clause.lexemes.slice(...span), 'example')) return []
  // 'To get help, say "agent"' is no demand on the reply.
  if (!is(clause.lexemes[span[0]], 'term') && strangers(clause.lead).length) return []
  return each((term) => ({
    needsContent: true,
    isMetOnce: true,
    faultIn: (text) => lacking(text, isChoice ? terms : [term]),
  }))
}

function used(text: string, term: string, isLetter: boolean): ReplyProblem | undefined {
  const [at] = placesOf(text, term)[isLetter ? 'all' : 'whole']
  return at === undefined ? undefined : { quote: excerpt(text, at, term.length), note: `uses "${term}"` }
}

export function lacking(text: string, choices: string[]): ReplyProblem | undefined {
  const within = folded(text)
  if (choices.some((term) => within.includes(folded(term)))) return undefined
  return { quote: text, note: `does not have ${choices.map((term) => `"${term}"`).join(' or ')}` }
}

function miscount(
  text: string,
  term: string,
  allowance: AllowedCount,
  isLetter: boolean,
): ReplyProblem | undefined {
  const { all, whole } = placesOf(text, term)
  const off = excess([(isLetter ? all : whole).length, all.length], allowance)
  return (
    off && {
      quote: text,
      note: `its count of "${term}" is ${off.count}, where ${off.asked} was asked for`,
      isExcess: off.count > off.bound,
    }
  )
}
