import { identifiersIn, isNumeric, isOpaque } from '../../analysis/rules/values/identifiers.ts'
import type { Written } from '../../analysis/rules/values/locations.ts'
import { replacements, textsOfAnswer } from '../answer.ts'
import { otherIdentifier } from '../other-value.ts'
import type { Mutator } from '../types.ts'

export const identifiersOf = (text: string): Written[] =>
  identifiersIn(text).filter(({ quote }) => !isNumeric(quote) || isOpaque(quote))

export const changedIdentifier: Mutator = {
  fault: 'changed_identifier',
  changes: 'answer',
  places: (original) =>
    replacements(
      original,
      textsOfAnswer(original.run).flatMap((text) => identifiersOf(text).map(({ quote }) => quote)),
      otherIdentifier,
    ),
}
