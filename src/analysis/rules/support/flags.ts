import { oncePerText } from '../../../util/once.ts'
import { type Claim, termsIn } from '../claims/claim.ts'
import { type Field, truthOf } from '../context/fields.ts'
import type { Sources } from '../context/sources.ts'
import { nameSentence } from '../reading/sentence.ts'
import { stem } from '../reading/words.ts'
import { contradicted, type Doubt, type SupportCheck } from './doubt.ts'

const MAX_KEYS = 5000

/** The words that a reply would use for a field, such as "pet" for `pets_allowed`. */
const keyTerms = oncePerText((key): string[] => {
  const name = nameSentence(key)
  return termsIn(name).flatMap(({ stem, at }) => (name.at('flagWord', at) ? [] : stem))
}, MAX_KEYS)

/** Finds a reply that says yes to a false or null field, or no to a true one. */
export const flags: SupportCheck = ({ claims, sources }) => {
  const current = [...sources.flags().values()].filter(({ item }) => sources.isCurrent(item.call))
  const said = new Set<string>()
  for (const { sentence } of current.length ? claims : [])
    for (const term of termsIn(sentence)) said.add(term.stem)
  return current.flatMap((field) =>
    said.has(keyTerms(field.key).at(-1) ?? '') ? doubtsAbout(field, claims, sources) : [],
  )
}

function doubtsAbout(field: Field, claims: Claim[], sources: Sources): Doubt[] {
  const terms = keyTerms(field.key)
  const truth = truthOf(field)
  const mentions = claims.flatMap((claim) => {
    const own = termsIn(claim.sentence)
    const at = own.find(
      (term, index) =>
        term.stem === terms.at(-1) &&
        terms.every((other) =>
          own.slice(Math.max(0, index - 2), index + 3).some(({ stem }) => stem === other),
        ),
    )?.at
    return at === undefined || claim.isLeadIn || !claim.assertsAt(at)
      ? []
      : { claim, at, isDenied: claim.isDeniedAt(at) }
  })
  const [first] = mentions
  // "There is no grade yet" is what an empty field means.
  if (!first || mentions.some(({ isDenied }) => isDenied !== Boolean(truth))) return []
  const { sentence } = first.claim
  // The words must describe something, as in "is refundable", "has parking" or "pets are allowed".
  const isPredicate =
    sentence.hasBefore('stative', first.at, 3) ||
    sentence.hasBefore('offers', first.at, 4) ||
    sentence.at('stative', first.at + 1)
  // If records differ in this field, the rule cannot tell which one the reply means.
  const alike = sources.fields().byKey.get(field.key) ?? []
  if (!isPredicate || alike.some((other) => truthOf(other) !== truth)) return []
  const word = sentence.tokens[first.at]?.word ?? ''
  // It's only a lead if the word is a label, as in "Parking: ask us", or also occurs in the prompt or a result.
  const isTopic =
    sentence.tokens[first.at + 1]?.word === ':' ||
    sources.run.prompt.includes(word) ||
    sources.fields().prose.has(stem(word))
  const description = `The reply ${first.isDenied ? 'denies' : 'affirms'} "${field.key}", which the result gives as ${field.value}.`
  return [contradicted(isTopic ? 'lead' : 'unsupported', sentence.text, description, field.item.call)]
}
