import { once } from '../../../util/once.ts'
import type { Action, VerificationKind } from '../wording/wording.ts'
import type { Claim } from './claim.ts'

/** A clause that says that an action has been carried out. */
export interface ActionClaim {
  claim: Claim
  action: Action
  /** The index of the verb's token. */
  at: number
  /** The agent says that it did this itself, rather than that it has happened. */
  isOwn: boolean
  /** The wording may describe a state and not an action, as "it is scheduled" does. */
  isStative: boolean
}

/** A clause that says that tests, a build or a linter ran, or passed. */
export interface CheckClaim {
  claim: Claim
  check: VerificationKind
  at: number
  passes: boolean
}

const isAffirmed = (claim: Claim, at: number): boolean =>
  claim.stanceAt(at) === 'statement' && !claim.isDeniedAt(at) && !claim.marksAround(at, 'earlier').length

export const actionsIn = once((claim: Claim): ActionClaim[] => {
  const { sentence } = claim
  const claims: ActionClaim[] = []
  for (const { meaning, from: at, to } of claim.isHeading ||
  (sentence.text.length < 16 && sentence.text.endsWith(':'))
    ? []
    : sentence.all('done')) {
    // In "I fixed it and ran the tests", the second verb has the same subject as the first.
    const goesOn =
      claims.at(-1)?.isOwn && (sentence.hasBefore('conjunction', at) || sentence.tokens[at - 1]?.word === ',')
    const isVerbLast = sentence.wording.capitalizesNouns === true
    const isOwn = goesOn || (isVerbLast ? sentence.hasBefore('own', at, 9) : sentence.hasBefore('own', at))
    const isTerse =
      (!claim.isListItem && !sentence.wordsBetween(0, at)) ||
      (sentence.wordsBetween(0, at) <= 3 &&
        !sentence.tokens[to]?.isWord &&
        sentence.tokens.length - to < 2 &&
        !sentence.has('speaker'))
    const isDone =
      isOwn || isTerse || sentence.hasBefore('passive', at, isVerbLast ? 9 : 0) || sentence.at('success', to)
    const isStative = !isDone && sentence.hasBefore('stative', at, isVerbLast ? 9 : 0)
    if ((isDone || isStative) && isAffirmed(claim, at))
      claims.push({ claim, action: meaning as Action, at, isOwn: Boolean(isOwn), isStative })
  }
  return claims
})

export const checksIn = once((claim: Claim): CheckClaim[] =>
  claim.sentence.all('check').flatMap(({ meaning, from: at }): CheckClaim[] => {
    const { sentence } = claim
    // `test_clean_up` is the name of a test, not a claim about its result.
    if (sentence.text[sentence.tokens[at]?.end ?? 0] === '_') return []
    const passes = claim.marksAround(at, 'passing').some(({ from }) => from > at - 2 && from < at + 6)
    const ran = actionsIn(claim).some(
      ({ action, at: verb }) => action === 'run' && at > verb && at < verb + 6,
    )
    return (passes || ran) && isAffirmed(claim, at) && !claim.isHeading && !sentence.has('failure')
      ? [{ claim, check: meaning as VerificationKind, at, passes }]
      : []
  }),
)

/** Whether a clause says that things went well, with no verb of its own. */
export const claimsSuccess = (claim: Claim): boolean =>
  claim.sentence.all('success').some(({ from }) => isAffirmed(claim, from))
