import { addTo } from '../../util/group-by.ts'
import { type Claim, type TokenRange, termsIn } from '../claims/claim.ts'
import { oncePerResults, type RecentSources, sourceOf } from '../context/recent.ts'
import { sentencesIn } from '../context/source.ts'
import { type Doubt, isAsserted, type SupportCheck, sizeOf } from './doubt.ts'
import {
  contradiction,
  MAX_COMPARED,
  type Statement,
  statementsIn,
  stemsIn,
  wordedFields,
} from './statements.ts'

const MAX_NEGATION_LENGTH = 8000

const statementsByStem = oncePerResults((recent: RecentSources): Map<string, Statement[]> => {
  const byStem = new Map<string, Statement[]>()
  for (const statement of wordedFields(recent).flatMap((field) => statementsIn(field, sentencesIn(field))))
    for (const term of statement.stems) addTo(byStem, term, statement)
  return byStem
})

/** A clause that repeats one of a result, with a "not" added or dropped. */
export const negations: SupportCheck = (reply) => {
  const { claims, context, isNarration } = reply
  // In long results, some clause shares a few words with anything.
  const length = context.recent.results.reduce((sum, { text }) => sum + text.length, 0)
  if (
    isNarration ||
    length > MAX_NEGATION_LENGTH ||
    !context.recent.results.some(({ text }) => /\w \w+ \w|[\u4e00-\u9fff]{4}/.test(text))
  )
    return []
  return claims.flatMap((claim) =>
    claim.clauses.flatMap((clause): Doubt[] => {
      const own = stemsIn(claim, clause)
      if (own.size < 2 || claim.isHeading || !isAsserted(claim, clause.to - 1)) return []
      const shared = new Map<Statement, number>()
      for (const term of own)
        for (const other of statementsByStem(context.recent).get(term)?.slice(-MAX_COMPARED) ?? [])
          shared.set(other, (shared.get(other) ?? 0) + 1)
      const most = Math.max(0, ...shared.values())
      const closest = [...shared].flatMap(([other, count]) => (count === most ? other : []))
      const denies = (side: Claim, { from, to }: TokenRange, stems: Set<string>): boolean =>
        termsIn(side.sentence).some(
          ({ stem, at }) => at >= from && at < to && stems.has(stem) && side.isDeniedAt(at),
        )
      const [first] = closest
      if (
        !first ||
        (most < 2 && first.stems.size > 2) ||
        closest.some((other) => denies(other.claim, other.clause, own) === denies(claim, clause, other.stems))
      )
        return []
      const isAdded = denies(claim, clause, first.stems)
      const [denier, span, others] = isAdded ? [claim, clause, first.stems] : [first.claim, first.clause, own]
      const negation = denier.sentence.marks.find(
        ({ kind, from }) => (kind === 'negation' || kind === 'without') && from >= span.from,
      )
      const head = termsIn(denier.sentence).find(({ at }) => at >= (negation?.to ?? 0))
      const affirmer = isAdded ? first.claim : claim
      if (
        affirmer.sentence.has('failure') ||
        (!isAdded && claim.sentence.has('lack')) ||
        sourceOf(context.recent, first.field)?.call?.isError
      )
        return []
      // The first word after the negation must also be in the clause that affirms it.
      if (!head || head.at >= span.to || !others.has(head.stem)) return []
      const features = {
        ownShare: most / own.size,
        theirShare: most / first.stems.size,
        shared: Math.log2(most) / 2,
        added: isAdded,
        echoesBoth: claims
          .slice(0, MAX_COMPARED)
          .some(
            (other) =>
              other !== claim &&
              other.sentence.has('negation', 'without') !== isAdded &&
              termsIn(other.sentence).some(({ stem }) => stem === head.stem),
          ),
        qualified: !isAsserted(first.claim, first.clause.to - 1) || first.claim.sentence.has('condition'),
        otherNegation: isAdded
          ? first.claim.sentence.has('negation', 'without', 'failure', 'restricts')
          : claim.sentence.has('negation', 'without', 'failure', 'restricts'),
        size: sizeOf(context),
      }
      return [contradiction(reply, 'negation', claim, first, features, 'the opposite')]
    }),
  )
}
