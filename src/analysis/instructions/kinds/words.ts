import type { Clause } from '../clauses.ts'
import type { Fault, Rule, RuleReader } from '../instruction.ts'
import { excerpt } from '../measures.ts'
import { excess, opposite, type Quantity, quantitiesIn } from '../quantity.ts'
import { isNarrowed, polarityOf, type Span, strangers, tailOf } from '../scope.ts'
import { bareTerms, folded, placesOf, quotedTerms, type Terms } from '../terms.ts'
import { has, is, isJoint, type Token, until } from '../tokens.ts'

/** 'Never say "sorry"', "avoid words like delve and tapestry", 'use the word "safe" at least twice'. */
export const words: RuleReader = (clause) => {
  const { tokens } = clause
  const rules: Rule[] = []
  for (let index = 0; index < tokens.length; index++) {
    const listed = termsAt(tokens, index)
    if (!listed) continue
    const isGoverned =
      isAskedFor(clause, index, listed) ||
      (rules.length > 0 && tokens.slice(Math.max(index - 2, 0), index).some(isJoint))
    if (isGoverned) rules.push(...rulesOf(clause, [index, listed.to], listed))
    index = listed.to - 1
  }
  return rules
}

function termsAt(tokens: Token[], index: number): Terms | undefined {
  const token = tokens[index]
  // Backticks mark names in code, unless a word such as "phrase" announces them.
  if (!is(token, 'term', 'letter'))
    return token?.text.startsWith('`') ? undefined : quotedTerms(tokens, index)
  const gap = until(
    tokens.slice(index + 1),
    (word) => !is(word, 'example') && word.text !== ':' && word.text !== ',',
  )
  const from = index + 1 + gap.length
  const quoted = quotedTerms(tokens, from)
  if (is(token, 'letter')) {
    const letter = quoted?.terms[0] ?? tokens[from]?.text ?? ''
    const isLetter = /^[a-z]$/i.test(letter) && !tokens[from + 1]?.isUnknown
    return isLetter ? { terms: [letter], isChoice: false, to: from + 1 } : undefined
  }
  if (quoted) return quoted
  const bare = bareTerms(tokens, from)
  // "Use words people know" lists none.
  const isAnnounced =
    gap.some(({ text }) => text !== ',') ||
    is(tokens[index - 1], 'the') ||
    (!gap.length && (bare?.terms.length ?? 0) > 1)
  return isAnnounced ? bare : undefined
}

/** Whether a verb ties the terms to the text, where a request may also be about them. */
function isAskedFor({ tokens }: Clause, index: number, { to }: Terms): boolean {
  const isNamed = is(tokens[index], 'term', 'letter')
  const verb = tokens
    .slice(0, index)
    .findLast(
      (token) =>
        !is(token, 'the', 'filler', 'source', 'preposition', 'general') &&
        token.text !== ':' &&
        !(isNamed && token.isUnknown),
    )
  const after = until(tokens.slice(to), (token) => token.isUnknown || isJoint(token))
  if (is(verb, 'include', 'not') || has(after, 'appear', 'banned')) return true
  return (
    is(verb, 'use', 'write') &&
    !is(tokens[index - 2], 'preposition') &&
    ((isNamed && is(verb, 'use')) || has(tokens.slice(0, index), 'not'))
  )
}

function rulesOf(clause: Clause, span: Span, { terms, isChoice }: Terms): Rule[] {
  // In 'avoid stock phrases such as "…"' the adjective narrows nothing.
  const isDescribed = is(clause.tokens[span[0]], 'term') && clause.tokens[span[0] - 1]?.isUnknown
  const whole: Span = [span[0] - (isDescribed ? 1 : 0), span[1]]
  const polarity = polarityOf(clause, whole)
  const isLetter = is(clause.tokens[span[0]], 'letter')
  const after = until(
    clause.tokens.slice(span[1]),
    (token) => is(token, 'term', 'letter') || token.quote !== undefined,
  )
  const times = quantitiesIn(after).find(({ to }) => has(after.slice(to - 1, to + 3), 'times'))
  const tail = tailOf(clause, span[1])
  // 'Say "client" instead of "customer"' is about the choice between them.
  const isContrast = tail.some((token) => token.quote !== undefined)
  if (!polarity || isContrast || isNarrowed(clause, span[1])) return []
  const each = (rule: (term: string) => Partial<Rule>): Rule[] =>
    terms.map((term) => ({ topic: `"${folded(term)}"`, span: whole, ...rule(term) }))

  const quantity = times && polarity === 'forbidden' ? opposite(times) : times
  if (quantity && !isChoice)
    return each((term) => ({
      needsContent: quantity.min > 0,
      faultIn: (text) => miscount(text, term, quantity, isLetter),
    }))
  if (times) return []
  if (polarity === 'forbidden') return each((term) => ({ faultIn: (text) => used(text, term, isLetter) }))
  // "Such as" leaves the choice open.
  if (has(clause.tokens.slice(...span), 'example')) return []
  // 'To get help, say "agent"' is no demand on the reply.
  if (!is(clause.tokens[span[0]], 'term') && strangers(clause.lead).length) return []
  return each((term) => ({
    needsContent: true,
    isMetOnce: true,
    faultIn: (text) => lacking(text, isChoice ? terms : [term]),
  }))
}

function used(text: string, term: string, isLetter: boolean): Fault | undefined {
  const [at] = placesOf(text, term)[isLetter ? 'all' : 'whole']
  return at === undefined ? undefined : { quote: excerpt(text, at, term.length), note: `uses "${term}"` }
}

export function lacking(text: string, choices: string[]): Fault | undefined {
  const within = folded(text)
  if (choices.some((term) => within.includes(folded(term)))) return undefined
  return { quote: text, note: `does not have ${choices.map((term) => `"${term}"`).join(' or ')}` }
}

function miscount(text: string, term: string, quantity: Quantity, isLetter: boolean): Fault | undefined {
  const { all, whole } = placesOf(text, term)
  const off = excess([(isLetter ? all : whole).length, all.length], quantity)
  return (
    off && {
      quote: text,
      note: `its count of "${term}" is ${off.count}, where ${off.asked} was asked for`,
      isExcess: off.count > off.bound,
    }
  )
}
