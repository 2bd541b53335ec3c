import type { Wording } from '../wording.ts'
import { conduct, programWords, results } from './conduct.ts'
import { functionWords, grammar, stances } from './grammar.ts'
import { instructions } from './instructions.ts'
import { checks, done, reports, verbs } from './reports.ts'
import { states } from './states.ts'
import { calendar, numbers, units, valueCues } from './values.ts'

export const english: Wording = {
  code: 'en',
  instructions,
  phrases: {
    ...grammar,
    ...stances,
    ...valueCues,
    ...reports,
    ...conduct,
    ...results,
    ...programWords,
    number: numbers,
    unit: units,
    state: states,
    done,
    verb: verbs,
    check: checks,
    detail: {
      id: 'id, number, code',
      email: 'email address?, e mail address?',
      name: 'name',
      address: 'address',
    },
  },
  calendar,
  functionWords,
  contractions: {
    "'t": 'not',
    "'ve": 'have',
    "'ll": 'will',
    "'m": 'am',
    "'re": 'are',
    "'s": 'is',
    "'d": 'would',
    "won'": 'will',
    ...Object.fromEntries(
      'do does did is are was were has have had could would should must'
        .split(' ')
        .map((verb) => [`${verb}n'`, verb]),
    ),
  },
  abbreviations:
    'e.g i.e mr mrs ms dr prof st mt vs approx inc ltd jr a.m p.m u.s jan feb mar apr aug sep sept oct nov dec',
}
