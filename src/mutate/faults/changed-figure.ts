import { without } from '../../analysis/rules/values/locations.ts'
import { replacements, textsOfAnswer } from '../answer.ts'
import { otherFigure } from '../other-value.ts'
import type { Mutator } from '../types.ts'
import { identifiersOf } from './changed-identifier.ts'

const NUMERAL = /(?<![A-Za-z\d])\d+(?:[.,]\d+)*/g
/** Numbers that state no fact: those of list items, and those in the placeholders of redacted secrets. */
const NO_FIGURE = /^[ \t#*]*\d+(?:[.)][ *]|、)|\[REDACTED[^\]]*\]/gm

const figuresOf = (text: string): string[] =>
  without(text, identifiersOf(text)).replace(NO_FIGURE, '').match(NUMERAL) ?? []

export const changedFigure: Mutator = {
  fault: 'changed_figure',
  changes: 'answer',
  places: (original) => replacements(original, textsOfAnswer(original.run).flatMap(figuresOf), otherFigure),
}
